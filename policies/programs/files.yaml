# Programs that make, move and remove files.

rm:
  operands: delete*
  flags: -f|--force -r|-R|--recursive -d|--dir -i -I --interactive=? -v|--verbose
    --one-file-system --no-preserve-root --preserve-root=?
  when:
    --recursive: {recursive: yes}

rmdir:
  operands: delete*
  flags: -v|--verbose --ignore-fail-on-non-empty -p|--parents
  when:
    --parents: {does: "delete ?"}

unlink:
  operands: delete

shred:
  operands: write*
  does: delete ?
  flags: -f|--force -n|--iterations= -s|--size= -u --remove=? -v|--verbose -x|--exact -z|--zero

mkdir:
  operands: create*
  flags: -p|--parents -m|--mode= -v|--verbose

mkfifo:
  operands: create*
  flags: -m|--mode=

mktemp:
  operands: create # without a template, it uses the job's own TMPDIR
  flags: -d|--directory -u|--dry-run -q|--quiet --suffix= -p=write --tmpdir=?write -t
  when:
    -p --tmpdir -t: {operands: text}

touch:
  operands: write*
  flags: -a -m -f -c|--no-create -d|--date= -t= -r|--reference=read --time= -h|--no-dereference
  when:
    --no-dereference: {operands: create*}

truncate:
  operands: write*
  flags: -s|--size= -c|--no-create -o|--io-blocks -r|--reference=read

tee:
  operands: write*
  flags: -a|--append -i|--ignore-interrupts -p --output-error=?

dd:
  operands: setting*

cp:
  operands: copy* destination
  steered-by: VERSION_CONTROL SIMPLE_BACKUP_SUFFIX
  flags: -r|-R|--recursive -a|--archive -f|--force -i|--interactive -n|--no-clobber -u|--update
    -v|--verbose -p --preserve=? --no-preserve= -d -H -L|--dereference -P|--no-dereference
    -x|--one-file-system --reflink=? --sparse= -t|--target-directory=into -T|--no-target-directory
    --remove-destination --strip-trailing-slashes --parents -b|--backup=?code -S|--suffix=backup
   
  when:
    --recursive --archive: {recursive: yes}
    --remove-destination -d -P: {recursive: yes} # the name is replaced, as in a tree
    --dereference: {follows-links: yes}
    --archive -p --preserve: {needs: owners}
    --no-clobber: {overwrites: no}
    --force --interactive: {overwrites: yes}
    --backup: {does: backup ~}
    --parents: {keeps-path: yes, recursive: yes} # it makes the directories on the way
    --target-directory: {operands: copy*}
    --no-target-directory: {operands: copy new-name}

mv:
  operands: move* destination
  steered-by: VERSION_CONTROL SIMPLE_BACKUP_SUFFIX
  flags: -f|--force -i|--interactive -n|--no-clobber -u|--update -v|--verbose
    -t|--target-directory=into -T|--no-target-directory --strip-trailing-slashes -b|--backup=?code
    -S|--suffix=backup
  when:
    --no-clobber: {overwrites: no}
    --force --interactive: {overwrites: yes}
    --backup: {does: backup ~}
    --target-directory: {operands: move*}
    --no-target-directory: {operands: move new-name}

ln:
  operands: link* destination
  overwrites: no
  flags: -s|--symbolic -f|--force -i|--interactive -n|--no-dereference -r|--relative -v|--verbose
    -L|--logical -P|--physical -t|--target-directory=into -T|--no-target-directory
  when:
    --force --interactive: {overwrites: yes}
    --no-dereference: {operands: link* link-name}
    --target-directory: {operands: link*}
    --no-target-directory: {operands: link new-name}

chmod:
  operands: text write*
  flags: -R|--recursive -c|--changes -f|--quiet|--silent -v|--verbose --reference=read
    --preserve-root --no-preserve-root -r -w -x
  when:
    --recursive: {recursive: yes}
    --reference -r -w -x: {operands: write*} # `chmod -x FILE` gives the mode as a flag

chown chgrp:
  operands: text write*
  needs: owners
  flags: -R|--recursive -c|--changes -f|--quiet|--silent -v|--verbose --reference=read --from=
    --preserve-root --no-preserve-root -P --dereference -h|--no-dereference
  when:
    --recursive: {recursive: yes}
    --reference: {operands: write*}
    --no-dereference: {operands: create*} # the link itself, wherever it stands among the operands

sed:
  operands: sed read*
  flags: -n|--silent|--quiet -e|--expression=sed -f|--file=code -i|--in-place=?backup
    -r|-E|--regexp-extended -s|--separate -u|--unbuffered -z|--null-data -l|--line-length=
    -b|--binary --posix --debug --sandbox --follow-symlinks
  when:
    --expression --file: {operands: read*}
    --in-place: {in-place: yes}
    --follow-symlinks: {follows-links: yes}

find:
  syntax: find

ls dir:
  reader: yes
  operands: read*
  default: .
  flags: -a|--all -A|--almost-all -b|--escape -B|--ignore-backups -c -C -d|--directory -f -F
    --classify=? -g -G|--no-group -h|--human-readable --si -H -i|--inode -I|--ignore= --hide= -k -l
    -L|--dereference -m -n|--numeric-uid-gid -N|--literal -o -p -q -Q|--quote-name -r|--reverse
    -R|--recursive -s|--size -S -t -u -U -v -w|--width= -x -X -1 --color=? --sort= --time=
    --time-style= --full-time --format= --group-directories-first --block-size= --quoting-style=
    -D|--dired -T|--tabsize= -Z|--context --author --file-type --indicator-style= --hyperlink=?
    --hide-control-chars --show-control-chars --dereference-command-line --kibibytes --zero
  when:
    --recursive: {recursive: yes}
    --dereference: {follows-links: yes}
    -l -g -o -n -D --full-time --format: {needs: owners}

tree:
  operands: read*
  default: .
  recursive: yes
  needs: owners
  flags: -a -d -f -i -L= -I= -P= -F -C -n -h -s -p -u -g -D -t -r -J -o=write --du
    --dirsfirst --noreport --gitignore --charset= --filelimit= --prune --matchdirs --ignore-case
    --inodes --device --si --sort= --timefmt= -l -x -q -N -Q -v -c -U -A -S -X -H= -T=
  when:
    -l: {follows-links: yes}

stat:
  reader: yes
  operands: inspect*
  needs: owners
  flags: -L|--dereference -f|--file-system -c|--format= --printf= -t|--terse --cached=
  when:
    --dereference --file-system: {operands: read*}
    --file-system: {needs: host}

du:
  reader: yes
  operands: inspect*
  default: .
  recursive: yes
  flags: -a|--all -b|--bytes -B|--block-size= -c|--total -d|--max-depth= -h|--human-readable -k -m
    -L|--dereference -s|--summarize -S|--separate-dirs -t|--threshold= -x|--one-file-system
    -0|--null --apparent-size --exclude= --inodes --si --time=? --files0-from=read-list
    -D|-H|--dereference-args -P|--no-dereference -l|--count-links -X|--exclude-from=read
    --time-style=
  when:
    --dereference --dereference-args: {operands: read*}
    --dereference: {follows-links: yes}

file:
  operands: read*
  flags: -b|--brief -i|--mime --mime-type --mime-encoding -L|--dereference -h|--no-dereference
    -k|--keep-going -s|--special-files -f|--files-from=read-list -N|--no-pad -n|--no-buffer
    -0|--print0 -F|--separator= -r|--raw -z|--uncompress -e|--exclude= -E --extension
    -p|--preserve-date -Z|--uncompress-noreport --apple -v|--version

readlink realpath:
  reader: yes
  operands: read*
  flags: -f|--canonicalize -e|--canonicalize-existing -m|--canonicalize-missing -n|--no-newline
    -q|--quiet -s|--silent|--strip|--no-symlinks -v|--verbose -z|--zero -L|--logical -P|--physical
    --relative-to= --relative-base=

install:
  operands: copy* destination
  recursive: yes # the name is replaced, as in a tree
  flags: -c -m|--mode= -o|--owner= -g|--group= -p|--preserve-timestamps -v|--verbose -C|--compare
    -d|--directory -t|--target-directory=into -T|--no-target-directory -D
  when:
    --owner --group: {needs: owners}
    --target-directory: {operands: copy*}
    --no-target-directory: {operands: copy new-name}
    --directory: {operands: create*}

split:
  operands: read prefix
  does: prefix x
  flags: -NUM|-l|--lines= -b|--bytes= -C|--line-bytes= -n|--number= -a|--suffix-length= -d -x -e -u
    --numeric-suffixes=? --hex-suffixes=? --additional-suffix= -t|--separator= --verbose

patch:
  operands: prefix patch # with the file come its .orig and .rej
  does: [write ./**, patch -]
  steered-by: PATCH_GET
  flags: -p|--strip= -i|--input=patch -d|--directory=chdir -R|--reverse -N|--forward -u|--unified
    -l|--ignore-whitespace -F|--fuzz= -f|--force -t|--batch -s|--silent|--quiet -b|--backup
    --no-backup-if-mismatch --binary --verbose --dry-run
  when:
    --dry-run: {instead: yes, operands: read read, values: --input=read}

dos2unix unix2dos:
  operands: edit*
  flags: -k|--keepdate -q|--quiet -f|--force -v|--verbose

fallocate:
  operands: write
  flags: -l|--length= -o|--offset= -n|--keep-size -v|--verbose

sync:
  operands: read*
  flags: -d|--data -f|--file-system

fd fdfind:
  operands: text read*
  default: .
  recursive: yes
  flags: -H|--hidden -I|--no-ignore -u|--unrestricted -s|--case-sensitive -i|--ignore-case -g|--glob
    -F|--fixed-strings -a|--absolute-path -L|--follow -p|--full-path -0|--print0 -d|--max-depth=
    --min-depth= -t|--type= -e|--extension= -E|--exclude= -S|--size= --changed-within=
    --changed-before= -c|--color= --max-results= -1 -q|--quiet -l|--list-details --no-ignore-vcs
    --exact-depth= --strip-cwd-prefix --prune --one-file-system --show-errors -j|--threads=
  when:
    --follow: {follows-links: yes}

namei getfacl lsattr:
  operands: read*
  needs: owners
  flags: -a -d -l -m -n -o -p -R
  when:
    -R: {recursive: yes}
