# Programs that read files and print.

cat:
  reader: yes
  operands: read*
  flags: -A|--show-all -b|--number-nonblank -e -E|--show-ends -n|--number -s|--squeeze-blank -t
    -T|--show-tabs -u -v|--show-nonprinting

grep egrep fgrep:
  reader: yes
  operands: text read*
  selects-lines: yes
  flags: -E|--extended-regexp -F|--fixed-strings -G|--basic-regexp -P|--perl-regexp -e|--regexp=
    -f|--file=read -y|-i|--ignore-case --no-ignore-case -w|--word-regexp -x|--line-regexp
    -z|--null-data -s|--no-messages -v|--invert-match -m|--max-count= -b|--byte-offset
    -n|--line-number --line-buffered -H|--with-filename -h|--no-filename --label=
    -o|--only-matching -q|--silent|--quiet --binary-files= -a|--text -I -d|--directories=
    -D|--devices= -r|--recursive -R|--dereference-recursive --include= --exclude=
    --exclude-from=read --exclude-dir= -L|--files-without-match -l|--files-with-matches -c|--count
    -T|--initial-tab -Z|--null -B|--before-context= -A|--after-context= -NUM|-C|--context=
    --group-separator= --no-group-separator --colour|--color=? -U|--binary -V|--version
  when:
    --regexp --file: {operands: read*}
    -r -R -d: {recursive: yes, default: .}
    -o -n -b -c -l -L -H -A -B -C --color: {selects-lines: no}
