autocmd BufNewFile,BufRead *.rule setfiletype rule
