from rulec import main

main()
