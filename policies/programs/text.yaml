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
    -R: {follows-links: yes}
    -o -n -b -c -l -L -H -A -B -C --color: {selects-lines: no}

rg:
  operands: text read*
  recursive: yes
  default: .
  steered-by: RIPGREP_CONFIG_PATH
  configured-by: RIPGREP_CONFIG_PATH
  flags: -e|--regexp= -f|--file=read -F|--fixed-strings -i|--ignore-case -S|--smart-case
    -s|--case-sensitive -w|--word-regexp -x|--line-regexp -v|--invert-match -U|--multiline
    --multiline-dotall -P|--pcre2 -m|--max-count= -n|--line-number -N|--no-line-number
    -H|--with-filename -I|--no-filename -o|--only-matching -r|--replace= -q|--quiet -c|--count
    --count-matches -l|--files-with-matches --files-without-match --files -A|--after-context=
    -B|--before-context= -C|--context= -g|--glob= --iglob= -t|--type= -T|--type-not= --type-list
    --type-add= -u|--unrestricted -.|--hidden --no-ignore --no-ignore-vcs --ignore-file=read
    -L|--follow -d|--max-depth= --max-filesize= -M|--max-columns= -a|--text -0|--null -j|--threads=
    -p|--pretty --color= --column --heading --no-heading --json --vimgrep --sort= -b|--byte-offset
    -E|--encoding= --crlf --null-data --binary --no-ignore-parent --line-buffered
    --context-separator= --max-columns-preview --one-file-system --engine= --no-require-git --sortr=
    --stats --trim --no-messages --no-config --passthru -V|--version --pre=code --no-ignore-dot
    --no-ignore-global --no-ignore-exclude --no-ignore-files --no-ignore-messages
    --glob-case-insensitive --no-hidden --no-follow --no-unicode --no-mmap --mmap --include-zero
    --colors= --path-separator= --field-match-separator= --field-context-separator=
    --no-context-separator --no-column --block-buffered --regex-size-limit= --dfa-size-limit=
    --type-clear= --sort-files --debug
  when:
    --regexp --file --files: {operands: read*}
    --follow: {follows-links: yes}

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
    -T|--temporary-directory=write -z|--zero-terminated --files0-from=read-list --debug
    --random-source=read --batch-size=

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
    -z|--zero-terminated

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
  flags: -NUM|-w|--width= -b|--bytes -s|--spaces|--split-only -c|--crown-margin -p|--prefix=
    -t|--tagged-paragraph -u|--uniform-spacing -g|--goal=

expand unexpand:
  reader: yes
  operands: read*
  flags: -NUM|-t|--tabs= -i|--initial -a|--all

column:
  reader: yes
  operands: read*
  flags: -t|--table -s|--separator= -o|--output-separator= -c|--output-width= -x|--fillrows -e
    -N|--table-columns= -R|--table-right= -H|--table-hide= -J|--json -L|--keep-empty-lines
    -n|--table-name= -d|--table-noheadings -O|--table-order= -T|--table-truncate= -W|--table-wrap=
    -l|--table-columns-limit=

od:
  reader: yes
  operands: read*
  flags: -A|--address-radix= -j|--skip-bytes= -N|--read-bytes= -t|--format= -w|--width=?
    -v|--output-duplicates -a -b -c -d -f -i -l -o -s -x -h -S= --strings=? --endian=

hexdump:
  reader: yes
  operands: read*
  flags: -b -c -C|--canonical -d -o -x -v -e|--format= -n|--length= -s|--skip= --no-squeezing
    -f|--format-file=read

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
    --old-line-format= --new-line-format= --unchanged-line-format= --old-group-format=
    --new-group-format= --changed-group-format= --unchanged-group-format= --normal -n|--rcs
    --left-column -F|--show-function-line= -T|--initial-tab --tabsize= -E|--ignore-tab-expansion
    -D|--ifdef= -S|--starting-file= --speed-large-files --unidirectional-new-file
    --ignore-file-name-case --suppress-blank-empty --horizon-lines= --palette=
    --no-ignore-file-name-case
  when:
    --recursive: {follows-links: yes}
    --no-dereference: {follows-links: no}

seq expr sleep factor cal ncal colrm:
  reader: yes
  syntax: plain
  operands: text*

basename dirname:
  reader: yes
  operands: text*
  flags: -a|--multiple -s|--suffix= -z|--zero

rgrep:
  reader: yes
  operands: text read*
  default: .
  recursive: yes
  flags: -E -F -P -i -v -w -c -l -L -n -h -H -o -q -s -I --include= --exclude= --exclude-dir=

less more zless: # with no terminal they copy their input
  operands: read*
  steered-by: LESS* MORE
  flags: -N|--LINE-NUMBERS -S|--chop-long-lines -R|--RAW-CONTROL-CHARS -r -F -X -i -I -n -s -M -m -e
    -E -f -d -p= -x=

jq:
  operands: text read*
  flags: -r|--raw-output -j|--join-output -a|--ascii-output -c|--compact-output -n|--null-input
    -s|--slurp -R|--raw-input -S|--sort-keys -e|--exit-status -C|--color-output
    -M|--monochrome-output --tab --indent= --stream --seq --unbuffered -f|--from-file --arg=
    --argjson= --slurpfile= --rawfile= --args --jsonargs
  when:
    # These take two words, so any operand may be a file.
    --from-file --arg --argjson --slurpfile --rawfile: {operands: read*}

yq: # two programs have this name; these flags mean the same to both, or are errors
  operands: read*
  flags: -r -P|--prettyPrint -e|--exit-status -n|--null-input -C -M -y -o|--output-format=
    -I|--indent= -i|--inplace|--in-place
  when:
    --in-place: {in-place: yes}

xmllint:
  operands: read*
  flags: --format --noout --xpath= --noblanks --nonet --html --recover --schema=read --output=write

xxd:
  syntax: ordered
  operands: read output
  flags: -a -b -e -i -p|-ps|-plain -r|-revert -u -c= -g= -l= -s= -o=

strings:
  operands: read*
  flags: -a|--all -f|--print-file-name -NUM|-n|--bytes= -t|--radix= -e|--encoding= -o -w -d|--data
    -s|--output-separator=

iconv:
  operands: read*
  flags: -f|--from-code= -t|--to-code= -c -s|--silent -l|--list -o|--output=output

pr:
  reader: yes
  operands: read*
  flags: -NUM|--columns= -a -d -f -F -h|--header= -l|--length= -m|--merge -n=? -o= -s=? -S=? -t -T
    -J -w|--width= -W=

numfmt:
  reader: yes
  operands: text*
  flags: --from= --to= --field= -d|--delimiter= --format= --header=? --padding= --round= --suffix=
    --grouping --from-unit= --to-unit= --invalid=

tsort sum:
  reader: yes
  operands: read*
  flags: -r -s

shasum:
  operands: read*
  steered-by: PERL*
  flags: -a|--algorithm= -b|--binary -t|--text -c|--check --tag
  when:
    --check: {operands: read-list*}

diff3:
  operands: read*
  flags: -m|--merge -A|--show-all -e|--ed -E -3 -x -a|--text -L|--label=

bc:
  operands: read*
  flags: -l|--mathlib -q|--quiet -s|--standard -w|--warn

col:
  reader: yes
  flags: -b -f -p -x -h -l=

uuidgen:
  flags: -r|--random

nm:
  operands: read*
  flags: -A -a -B -C|--demangle -D|--dynamic -g|--extern-only -n -S -t|--radix= -u|--undefined-only
    --defined-only --size-sort

size:
  operands: read*
  flags: -A -B -d -o -x -t|--totals

readelf:
  operands: read*
  flags: -a -d -D -e -h -l -n -p= -r -s -S -t -V -W -x= -C --wide --dyn-syms --demangle=?

objdump:
  operands: read*
  flags: -a -d -D -e -f -h -l -p -r -s -S -t -T -V -W -x -C --wide --demangle=?

man:
  operands: revision* # a page, or its file
  does: read /var/cache/man/**
  obeys: MANPATH
  steered-by: MAN* GROFF_*
  flags: -a|--all -f|--whatis -k|--apropos -w|--where -s|--sections= -P|--pager=code

whatis apropos:
  operands: text*
  does: read /var/cache/man/**
  obeys: MANPATH
  flags: -a|--and -e|--exact -l|--long -r|--regex -w|--wildcard -s|--sections=

bat batcat:
  operands: read*
  steered-by: BAT_*
  flags: -p|--plain -n|--number -A|--show-all -P|--no-paging -l|--language= -r|--line-range=
    --style= --color= --paging= --theme= --wrap=

openssl:
  does: code runs OpenSSL
  operands: text*
  steered-by: OPENSSL_*
  commands:
    version: {does: "", flags: -a -d -v}
    x509:
      does: ""
      flags: -in=read -out=write -inform= -outform= -noout -text -dates -startdate -enddate -subject
        -issuer -serial -fingerprint -sha1 -sha256 -pubkey -modulus -ext= -checkend= -nameopt=
    dgst sha1 sha256 sha512 md5:
      does: ""
      operands: read*
      flags: -sha1 -sha256 -sha512 -md5 -hex -binary -r -out=write
    rand: {does: "", operands: text, flags: -hex -base64 -out=write}
