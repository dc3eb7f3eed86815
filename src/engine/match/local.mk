libengine_la_SOURCES += \
	src/engine/match/attempt.c \
	src/engine/match/attempt.h \
	src/engine/match/build.c \
	src/engine/match/candidates.c \
	src/engine/match/carry_out.c \
	src/engine/match/choice.c \
	src/engine/match/commit.c \
	src/engine/match/defaults.c \
	src/engine/match/explain.c \
	src/engine/match/field.c \
	src/engine/match/formula.c \
	src/engine/match/match.h \
	src/engine/match/matched.c \
	src/engine/match/meaning.c \
	src/engine/match/number.c \
	src/engine/match/operand.c \
	src/engine/match/pattern.c \
	src/engine/match/prefilter.c \
	src/engine/match/replace.c \
	src/engine/match/require.c \
	src/engine/match/resolve.c \
	src/engine/match/shadow.c \
	src/engine/match/spell.c \
	src/engine/match/turn.c
