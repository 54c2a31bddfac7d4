# Programs that talk to other machines.

curl:
  about: -V|--version --help
  operands: host*
  needs: network
  obeys: http_proxy https_proxy HTTPS_PROXY ALL_PROXY no_proxy NO_PROXY CURL_CA_BUNDLE
  steered-by: CURL_HOME HOME XDG_CONFIG_HOME
  flags: -s|--silent -S|--show-error -f|--fail -L|--location -I|--head -i|--include -v|--verbose
    -k|--insecure -G|--get -X|--request= -H|--header=upload -A|--user-agent= -u|--user=
    -d|--data=upload --data-binary=upload --data-raw= --json=upload -T|--upload-file=read
    -o|--output=output -O|--remote-name -D|--dump-header=output -m|--max-time= --connect-timeout=
    --retry= --compressed --url=host -x|--proxy=host --cacert=read
    --fail-with-body -N|--no-buffer -#|--progress-bar --no-progress-meter -g|--globoff -4 -6
    -F|--form=form --data-urlencode=form -e|--referer= -r|--range= -C|--continue-at=
    -b|--cookie=read
    -c|--cookie-jar=output -E|--cert=read --key=read -w|--write-out=upload --max-redirs= --http1.1
    --http2 --tlsv1.2 --proto= --limit-rate= --retry-delay= --retry-max-time= --retry-all-errors
    --retry-connrefused --noproxy= --create-dirs --unix-socket= -K|--config=code
  when:
    --remote-name: {does: write ./**}
    --location: {does: "host ?"}
    --unix-socket: {needs: unconfined}

ssh:
  about: -V
  syntax: ordered
  operands: host text*
  does: code runs commands on another machine
  needs: network credentials
  credentials: ~/.ssh $SSH_AUTH_SOCK
  flags: -p= -l= -i=read -J=host -o=code -F=code -L= -R= -D= -W= -S= -O= -b= -c= -e= -m= -E=write -4
    -6 -A -a -C -f -g -M -N -n -q -t -T -v -X -x -Y

rsync:
  about: --version
  operands: remote-read* remote-fill
  recursive: yes
  credentials: ~/.ssh $SSH_AUTH_SOCK $RSYNC_PASSWORD
  steered-by: RSYNC_*
  flags: -a|--archive -r|--recursive -d|--dirs -l|--links -L|--copy-links -k|--copy-dirlinks
    -H|--hard-links -p|--perms -E|--executability -A|--acls -X|--xattrs -o|--owner -g|--group -D
    -t|--times -O|--omit-dir-times -S|--sparse -W|--whole-file -x|--one-file-system -R|--relative
    -m|--prune-empty-dirs -u|--update -c|--checksum -I|--ignore-times --size-only --existing
    --ignore-existing --inplace --chmod= --chown= --numeric-ids --no-perms --no-owner --no-group
    -v|--verbose -q|--quiet -z|--compress -h|--human-readable -P --progress --partial --stats
    --info= --bwlimit= --timeout= --port= --max-size= --min-size= -n|--dry-run -i|--itemize-changes
    -C|--cvs-exclude --exclude= --include= --exclude-from=read --include-from=read -0|--from0
    --files-from=read-list --log-file=write -e|--rsh=code --del|--delete --delete-before
    --delete-during --delete-after --delete-excluded --remove-source-files
  when:
    --archive --owner --group --chown: {needs: owners}
    --ignore-existing: {overwrites: no}
    --delete --delete-before --delete-during --delete-after --delete-excluded: {does: mirror}
    --remove-source-files: {does: "delete ?"}
    --dry-run: {instead: yes, operands: remote-read*}

scp:
  operands: remote-read* remote-fill
  needs: credentials
  credentials: ~/.ssh $SSH_AUTH_SOCK
  flags: -r -p -q -v -C -B -O -3 -4 -6 -P= -l= -c= -i=read -J=host -o=code -F=code -S=code
  when:
    -r: {recursive: yes}

sftp ssh-copy-id:
  operands: host
  does: code changes files on another machine
  needs: network credentials
  credentials: ~/.ssh $SSH_AUTH_SOCK
  flags: -P= -p= -i=read -b=read -o=code -q -v

ssh-keyscan:
  operands: host*
  needs: network
  flags: -H -4 -6 -v -p= -t= -T=

wget:
  about: -V|--version --help
  operands: host*
  does: [write ./**, "host ?"] # it follows redirects
  needs: network
  obeys: http_proxy https_proxy no_proxy
  steered-by: WGETRC SYSTEM_WGETRC HOME
  flags: -q|--quiet -v|--verbose -nv|--no-verbose -nc|--no-clobber -np|--no-parent -nd -nH -4 -6
    -O|--output-document=output -o|--output-file=write -P|--directory-prefix=create -c|--continue
    -N|--timestamping -S|--server-response --spider -t|--tries= -T|--timeout= -w|--wait= --header=
    -U|--user-agent= --user= --password= --method= --post-data= --post-file=read --limit-rate=
    --no-check-certificate --show-progress --progress= -r|--recursive -l|--level= -A|--accept=
    -i|--input-file=read
  when:
    --output-document --spider: {instead: yes, does: "host ?"}

ping ping6 traceroute tracepath mtr:
  operands: host*
  needs: network unconfined # raw sockets
  flags: -c= -i= -I= -w= -W= -s= -m= -q -n -4 -6 -D -v

dig host nslookup whois:
  operands: text*
  needs: network
  flags: -x= -t= -p= -4 -6 -a

nc ncat netcat telnet:
  operands: host text*
  needs: network
  flags: -z -v -n -u -N -4 -6 -w= -q= -e=code -c=script

ss:
  operands: text*
  needs: host
  flags: -t|--tcp -u|--udp -x|--unix -w|--raw -l|--listening -a|--all -n|--numeric -s|--summary
    -e|--extended -i|--info -m|--memory -o|--options -H|--no-header -O|--oneline -4 -6
    -p|--processes -r|--resolve -K|--kill
  when:
    --processes: {needs: unconfined}
    --resolve: {needs: network}
    --kill: {does: system closes connections, needs: unconfined}

netstat:
  needs: host
  flags: -t|--tcp -u|--udp -x|--unix -l|--listening -a|--all -n|--numeric -r|--route -i|--interfaces
    -s|--statistics -e|--extend -o|--timers -W|--wide -4 -6 -p|--program
  when:
    --program: {needs: unconfined}

ip:
  needs: host
  flags: -4 -6 -br|-brief -c|-color -d|-details -j|-json -o|-oneline -p|-pretty -s|-stats
  commands:
    address addr a: &table
      commands:
        show list ls sh: {operands: text*}
        get: {operands: text*}
        add: &changes {operands: text*, does: system changes the network, needs: unconfined}
        delete del: *changes
        set: *changes
        change: *changes
        replace: *changes
        flush: *changes
    link l: *table
    route r ro: *table
    neighbour neighbor neigh n: *table
    rule: *table

ifconfig:
  operands: text system*
  needs: host
  flags: -a -s -v

iptables ip6tables nft ufw firewall-cmd:
  operands: text*
  does: system controls the firewall
  needs: unconfined
