nobase_dist_pkgdata_DATA = \
	editors/textmate/package.json \
	editors/textmate/rule.tmLanguage.json \
	editors/vim/ftdetect/rule.vim \
	editors/vim/ftplugin/rule.vim \
	editors/vim/syntax/rule.vim
