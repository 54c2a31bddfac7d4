# Programs that talk to other machines.

curl:
  operands: host*
  needs: network
  obeys: http_proxy https_proxy HTTPS_PROXY ALL_PROXY no_proxy NO_PROXY CURL_CA_BUNDLE
  steered-by: CURL_HOME HOME XDG_CONFIG_HOME
  flags: -s|--silent -S|--show-error -f|--fail -L|--location -I|--head -i|--include -v|--verbose
    -k|--insecure -G|--get -X|--request= -H|--header=upload -A|--user-agent= -u|--user=
    -d|--data=upload --data-binary=upload --data-raw= --json=upload -T|--upload-file=read
    -o|--output=output -O|--remote-name -D|--dump-header=output -m|--max-time= --connect-timeout=
    --retry= --compressed --url=host -x|--proxy=host --cacert=read
  when:
    --remote-name: {does: write ./**}
    --location: {does: "host ?"}

ssh:
  syntax: ordered
  operands: host text*
  does: code runs commands on another machine
  needs: network credentials
  flags: -p= -l= -i=read -J=host -o=code -F=code -4 -6 -C -n -q -t -T -v

rsync:
  operands: remote-read* remote-write
  recursive: yes
  steered-by: RSYNC_*
  flags: -a|--archive -r|--recursive -l|--links -p|--perms -t|--times -u|--update -c|--checksum
    -v|--verbose -q|--quiet -z|--compress -h|--human-readable -P --progress --partial --stats
    -n|--dry-run -i|--itemize-changes --exclude= --include= --exclude-from=read -e|--rsh=code
    --del|--delete --delete-after --delete-excluded --remove-source-files
  when:
    --archive: {needs: owners}
    --delete --delete-after --delete-excluded --remove-source-files: {does: "delete ?"}
