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

touch:
  operands: write*
  flags: -a -m -f -c|--no-create -d|--date= -t= -r|--reference=read --time=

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
  flags: -r|-R|--recursive -a|--archive -f|--force -i|--interactive -n|--no-clobber -u|--update
    -v|--verbose -p --preserve=? --no-preserve= -d -H -L|--dereference -P|--no-dereference
    -x|--one-file-system --reflink=? --sparse= -t|--target-directory=into -T|--no-target-directory
  when:
    --recursive --archive: {recursive: yes}
    --archive -p --preserve: {needs: owners}
    --no-clobber: {overwrites: no}
    --force --interactive: {overwrites: yes}
    --target-directory: {operands: copy*}
    --no-target-directory: {operands: copy new-name}

mv:
  operands: move* destination
  flags: -f|--force -i|--interactive -n|--no-clobber -u|--update -v|--verbose
    -t|--target-directory=into -T|--no-target-directory
  when:
    --no-clobber: {overwrites: no}
    --force --interactive: {overwrites: yes}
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
    --preserve-root --no-preserve-root -P
  when:
    --recursive: {recursive: yes}
    --reference: {operands: write*}

sed:
  operands: sed read*
  flags: -n|--silent|--quiet -e|--expression=sed -f|--file=code -i|--in-place=?backup
    -r|-E|--regexp-extended -s|--separate -u|--unbuffered -z|--null-data -l|--line-length=
    --posix --debug --sandbox
  when:
    --expression --file: {operands: read*}
    --in-place: {in-place: yes}

find:
  syntax: find
