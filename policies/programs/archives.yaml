# Programs that pack and unpack.

gzip:
  operands: compress*
  does: suffix .gz
  overwrites: no
  steered-by: GZIP
  flags: -c|--to-stdout|--stdout -d|--uncompress|--decompress -f|--force -k|--keep -l|--list
    -n|--no-name -q|--quiet -r|--recursive -t|--test -v|--verbose -1|--fast -2 -3 -4 -5 -6 -7 -8
    -9|--best
  when:
    --decompress: {operands: expand*}
    --force: {overwrites: yes}
    --recursive: {recursive: yes}
    --stdout --list --test: {operands: read*}

gunzip bunzip2 unxz:
  operands: expand*
  overwrites: no
  steered-by: GZIP BZIP BZIP2 XZ_*
  flags: -c|--stdout -f|--force -k|--keep -l|--list -q|--quiet -t|--test -v|--verbose
  when:
    --force: {overwrites: yes}
    --stdout --list --test: {operands: read*}

zcat bzcat xzcat:
  operands: read*
  flags: -f|--force -q|--quiet

tar:
  syntax: bundled
  operands: text*
  steered-by: TAR_OPTIONS TAPE GZIP BZIP BZIP2 XZ_*
  flags: -c|--create -r|--append -u|--update -t|--list -x|--get|--extract -f|--file=remote-read
    -C|--directory=base -v|--verbose -z|--gzip -j|--bzip2 -J|--xz --zstd -a|--auto-compress
    -p|--preserve-permissions -k|--keep-old-files -m|--touch -h|--dereference --exclude=
    --exclude-vcs -X|--exclude-from=read -T|--files-from=read-list --null --strip-components=
    --wildcards --no-same-owner --numeric-owner --owner= --group= --sort= --one-file-system
    --remove-files
  when:
    --create --append --update:
      {operands: read*, recursive: yes, values: --file=remote-write, needs: owners}
    --extract: {does: write ./**}
    --remove-files: {does: "delete ?"}
