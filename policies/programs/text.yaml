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

rg:
  operands: text read*
  recursive: yes
  default: .
  steered-by: RIPGREP_CONFIG_PATH
  flags: -e|--regexp= -f|--file=read -F|--fixed-strings -i|--ignore-case -S|--smart-case
    -s|--case-sensitive -w|--word-regexp -x|--line-regexp -v|--invert-match -U|--multiline
    --multiline-dotall -P|--pcre2 -m|--max-count= -n|--line-number -N|--no-line-number
    -H|--with-filename -I|--no-filename -o|--only-matching -r|--replace= -q|--quiet -c|--count
    --count-matches -l|--files-with-matches --files-without-match --files -A|--after-context=
    -B|--before-context= -C|--context= -g|--glob= --iglob= -t|--type= -T|--type-not= --type-list
    --type-add= -u|--unrestricted -.|--hidden --no-ignore --no-ignore-vcs --ignore-file=read
    -L|--follow -d|--max-depth= --max-filesize= -M|--max-columns= -a|--text -0|--null
    -j|--threads= -p|--pretty --color= --column --heading --no-heading --json --vimgrep --sort=
    --sortr= --stats --trim --no-messages --no-config --passthru -V|--version --pre=code
  when:
    --regexp --file --files: {operands: read*}

awk gawk mawk nawk:
  syntax: ordered
  operands: awk read*
  flags: -F|--field-separator= -v|--assign= -f|--file=code
  when:
    --file: {operands: read*}

head:
  reader: yes
  operands: read*
  selects-lines: yes
  flags: -NUM|-n|--lines= -c|--bytes= -q|--silent|--quiet -v|--verbose -z|--zero-terminated
  when:
    --bytes: {selects-lines: no}

tail:
  reader: yes
  operands: read*
  selects-lines: yes
  flags: -NUM|-n|--lines= -c|--bytes= -q|--silent|--quiet -v|--verbose -z|--zero-terminated -f
    --follow=? -F --retry -s|--sleep-interval= --pid=
  when:
    --bytes: {selects-lines: no}
    --pid: {needs: unconfined}

nl:
  reader: yes
  operands: read*
  flags: -b|--body-numbering= -d|--section-delimiter= -f|--footer-numbering= -h|--header-numbering=
    -i|--line-increment= -l|--join-blank-lines= -n|--number-format= -p|--no-renumber
    -s|--number-separator= -v|--starting-line-number= -w|--number-width=

wc:
  reader: yes
  operands: read*
  flags: -c|--bytes -m|--chars -l|--lines -L|--max-line-length -w|--words --files0-from=read-list

sort:
  operands: read*
  selects-lines: yes
  flags: -b|--ignore-leading-blanks -d|--dictionary-order -f|--ignore-case -g|--general-numeric-sort
    -i|--ignore-nonprinting -M|--month-sort -h|--human-numeric-sort -n|--numeric-sort
    -R|--random-sort -r|--reverse -V|--version-sort --sort= -c -C --check=? -k|--key= -m|--merge
    -o|--output=write -s|--stable -S|--buffer-size= -t|--field-separator= -u|--unique --parallel=
    -T|--temporary-directory=write -z|--zero-terminated --files0-from=read-list --version

uniq:
  operands: read output
  flags: -c|--count -d|--repeated -D --all-repeated=? -f|--skip-fields= -i|--ignore-case
    -s|--skip-chars= -u|--unique -w|--check-chars= -z|--zero-terminated --group=?

shuf:
  operands: read*
  flags: -e|--echo -i|--input-range= -n|--head-count= -o|--output=write -r|--repeat
    -z|--zero-terminated --random-source=read
  when:
    --echo: {operands: text*}

cut:
  reader: yes
  operands: read*
  flags: -b|--bytes= -c|--characters= -d|--delimiter= -f|--fields= -n --complement
    -s|--only-delimited --output-delimiter= -z|--zero-terminated

tr:
  reader: yes
  syntax: ordered
  operands: text*
  flags: -C|-c|--complement -d|--delete -s|--squeeze-repeats -t|--truncate-set1

paste:
  reader: yes
  operands: read*
  flags: -d|--delimiters= -s|--serial -z|--zero-terminated

join:
  reader: yes
  operands: read*
  flags: -a= -e= -i|--ignore-case -j= -o= -t= -v= -1= -2= --check-order --nocheck-order --header

comm:
  reader: yes
  operands: read*
  flags: -1 -2 -3 --check-order --nocheck-order --output-delimiter= --total -z|--zero-terminated

tac rev:
  reader: yes
  operands: read*
  flags: -b|--before -r|--regex -s|--separator=

fold fmt:
  reader: yes
  operands: read*
  flags: -NUM|-w|--width= -b -s -c -t -u

expand unexpand:
  reader: yes
  operands: read*
  flags: -NUM|-t|--tabs= -i|--initial -a|--all

column:
  reader: yes
  operands: read*
  flags: -t|--table -s|--separator= -o|--output-separator= -c|--output-width= -x|--fillrows -e

od:
  reader: yes
  operands: read*
  flags: -A|--address-radix= -j|--skip-bytes= -N|--read-bytes= -t|--format= -w|--width=?
    -v|--output-duplicates -a -b -c -d -f -i -l -o -s -x

hexdump:
  reader: yes
  operands: read*
  flags: -b -c -C|--canonical -d -o -x -v -e|--format= -n|--length= -s|--skip=

base64 base32:
  reader: yes
  operands: read*
  flags: -d|--decode -i|--ignore-garbage -w|--wrap=

md5sum sha1sum sha224sum sha256sum sha384sum sha512sum b2sum cksum:
  reader: yes
  operands: read*
  flags: -b|--binary -t|--text -z|--zero --tag -c|--check --ignore-missing --quiet --status
    --strict -w|--warn
  when:
    --check: {operands: read-list*}

cmp:
  reader: yes
  operands: read read text*
  flags: -b|--print-bytes -i|--ignore-initial= -l|--verbose -n|--bytes= -s|--silent|--quiet

diff:
  reader: yes
  operands: read*
  recursive: yes
  flags: -q|--brief -s|--report-identical-files -c -C= --context=? -u -U= --unified=? -e|--ed
    -y|--side-by-side -W|--width= --suppress-common-lines -p|--show-c-function --label=
    -t|--expand-tabs -r|--recursive -N|--new-file -x|--exclude= -X|--exclude-from=read
    -i|--ignore-case -b|--ignore-space-change -w|--ignore-all-space -B|--ignore-blank-lines
    -Z|--ignore-trailing-space -I|--ignore-matching-lines= -a|--text --strip-trailing-cr
    -d|--minimal --color=? --no-dereference --from-file=read --to-file=read --line-format=
    --old-line-format= --new-line-format= --unchanged-line-format=

seq expr sleep factor:
  reader: yes
  syntax: plain
  operands: text*

basename dirname:
  reader: yes
  operands: text*
  flags: -a|--multiple -s|--suffix= -z|--zero
