" Highlighting for rulec's .rule files.
if exists('b:current_syntax')
  finish
endif

syntax keyword ruleStatement use def op chip pass nop shared test stays fails within
syntax match ruleStatement "\<\%(default\|meaning\)\ze\s\+\u"
syntax keyword ruleClause if is let for in require else
syntax keyword ruleLogic and or not
syntax keyword ruleConstant true false none inf nan
syntax keyword ruleSpecial out opset tile
syntax keyword ruleDtype bool string f16 bf16 f32 f64 c64 c128 hf8
syntax keyword ruleDtype i2 i4 i8 i16 i32 i64 u2 u4 u8 u16 u32 u64
syntax keyword ruleDtype f4e2m1 f6e2m3 f6e3m2 f8e4m3 f8e4m3uz f8e5m2 f8e5m2uz f8e8m0

syntax match ruleNode '\<\u\w*\ze\s*('
syntax match ruleFunction '\<\l\w*\ze('
syntax match ruleNumber '\<\d\+\%(\.\d*\)\=\%([eE][-+]\=\d\+\)\='
syntax match ruleArrow '->\|\~>\|\.\.\.'
syntax match ruleComment '#.*' contains=@Spell

syntax region ruleString start='"' end='"' oneline contains=ruleEscape,ruleInterpolation
syntax match ruleEscape '\\.' contained
syntax region ruleInterpolation matchgroup=ruleEscape start='{' end='}' oneline contained contains=TOP

highlight default link ruleStatement Statement
highlight default link ruleClause Conditional
highlight default link ruleLogic Operator
highlight default link ruleArrow Operator
highlight default link ruleConstant Constant
highlight default link ruleSpecial Special
highlight default link ruleDtype Type
highlight default link ruleNode Structure
highlight default link ruleFunction Function
highlight default link ruleNumber Number
highlight default link ruleString String
highlight default link ruleEscape SpecialChar
highlight default link ruleComment Comment

let b:current_syntax = 'rule'
