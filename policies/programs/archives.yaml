# Programs that pack and unpack.

gzip pigz:
  operands: compress*
  does: suffix .gz
  overwrites: no
  steered-by: GZIP PIGZ
  flags: -c|--to-stdout|--stdout -d|--uncompress|--decompress -f|--force -k|--keep -l|--list
    -n|--no-name -q|--quiet -r|--recursive -t|--test -v|--verbose --rsyncable -1|--fast -2 -3 -4 -5
    -6 -7 -8 -9|--best
  when:
    --decompress: {operands: expand*}
    --force: {overwrites: yes}
    --recursive: {recursive: yes}
    --stdout --list --test: {operands: read*}

gunzip:
  operands: expand*
  does: suffix .gz
  overwrites: no
  steered-by: GZIP
  flags: -c|--stdout -d|--decompress -f|--force -k|--keep -q|--quiet -v|--verbose -l|--list
    -t|--test -n|--no-name
  when:
    --force: {overwrites: yes}
    --stdout --list --test: {operands: read*}

zcat gzcat bzcat xzcat zstdcat:
  operands: read*
  flags: -f|--force -q|--quiet

tar:
  syntax: bundled
  operands: text*
  configured-by: TAR_OPTIONS
  steered-by: TAR_OPTIONS TAPE GZIP BZIP BZIP2 XZ_*
  flags: -c|--create -r|--append -u|--update -t|--list -x|--get|--extract -f|--file=remote-read
    -C|--directory=base -v|--verbose -z|--gunzip|--gzip -j|--bzip2 -J|--xz --lzma --zstd
    -a|--auto-compress -p|--same-permissions|--preserve-permissions --no-same-permissions
    -k|--keep-old-files --skip-old-files -m|--touch -h|--dereference -O|--to-stdout -S|--sparse
    -i|--ignore-zeros --exclude= --exclude-vcs --exclude-vcs-ignores --exclude-caches
    --exclude-backups -X|--exclude-from=read -T|--files-from=read-list --null --no-recursion
    --recursion --strip-components= --wildcards --no-wildcards --anchored --no-anchored
    --ignore-case --no-same-owner --same-owner --numeric-owner --owner= --group= --mode= --mtime=
    --sort= -H|--format= --posix --one-file-system --ignore-failed-read --warning= --totals
    --full-time --utc --acls --xattrs --remove-files -I|--use-compress-program=script
    --to-command=script
  when:
    --extract: {does: fill .}
    --to-stdout: {instead: yes}
    --keep-old-files --skip-old-files: {overwrites: no}
    --create --append --update:
      {operands: read*, recursive: yes, values: --file=remote-write, needs: owners}
    --dereference: {follows-links: yes}
    --remove-files: {does: "delete ?"}
    -I --to-command: {does: code pipes the data through a command}

bzip2:
  operands: compress*
  does: suffix .bz2
  overwrites: no
  steered-by: BZIP BZIP2
  flags: -c|--stdout -d|--decompress -f|--force -k|--keep -q|--quiet -s|--small -t|--test
    -v|--verbose -1|--fast -2 -3 -4 -5 -6 -7 -8 -9|--best
  when:
    --decompress: {operands: expand*}
    --force: {overwrites: yes}
    --stdout: {operands: read*}

xz:
  operands: compress*
  does: suffix .xz
  overwrites: no
  steered-by: XZ_*
  flags: -c|--stdout -d|--decompress -e|--extreme -f|--force -k|--keep -l|--list -q|--quiet
    -T|--threads= -v|--verbose -0 -1 -2 -3 -4 -5 -6 -7 -8 -9
  when:
    --decompress: {operands: expand*}
    --force: {overwrites: yes}
    --stdout --list: {operands: read*}

zstd:
  operands: compress*
  does: suffix .zst # it takes a yes to overwriting from standard input
  flags: -c|--stdout -d|--decompress -f|--force -k|--keep --rm -q|--quiet -T=? -v|--verbose -NUM
  when:
    --decompress: {operands: expand*}
    --stdout: {operands: read*}
    --rm: {does: "delete ?"}

zgrep zegrep zfgrep bzgrep xzgrep:
  operands: text read*
  steered-by: GREP
  flags: -E -F -P -e= -i -v -w -x -c -l -L -n -h -H -o -q -s -a -m= -A= -B= -C= --color=?
  when:
    -e: {operands: read*}

zip:
  operands: prefix read* # it adds .zip to the name, and writes a temporary file beside it
  steered-by: ZIP ZIPOPT
  flags: -r|--recurse-paths -j|--junk-paths -q|--quiet -v|--verbose -u|--update -y|--symlinks -X -D
    -x|--exclude -i|--include -m|--move -0 -1 -2 -3 -4 -5 -6 -7 -8 -9
  when:
    --recurse-paths: {recursive: yes, follows-links: yes}
    --symlinks: {follows-links: no}
    --move: {does: "delete ?"}

unzip:
  syntax: ordered
  operands: read member*
  does: unpack .
  steered-by: UNZIP UNZIPOPT
  flags: -d=unpack -l -t -p -c -o -n -j -q -a -C -L
  when:
    -l -t -p -c: {instead: yes}
    -n: {overwrites: no}
    -o: {overwrites: yes}

zipinfo:
  operands: read text*
  flags: -1 -2 -s -m -l -v -h -t -T -z

bunzip2:
  operands: expand*
  does: suffix .bz2
  overwrites: no
  steered-by: BZIP BZIP2
  flags: -c|--stdout -d|--decompress -f|--force -k|--keep -q|--quiet -v|--verbose
  when:
    --force: {overwrites: yes}
    --stdout: {operands: read*}

unxz:
  operands: expand*
  does: suffix .xz
  overwrites: no
  steered-by: XZ_*
  flags: -c|--stdout -d|--decompress -f|--force -k|--keep -q|--quiet -v|--verbose
  when:
    --force: {overwrites: yes}
    --stdout: {operands: read*}
