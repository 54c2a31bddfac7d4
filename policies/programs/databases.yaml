# Database clients. Their languages can do anything, to the server and to this machine. Without a
# host they use a Unix socket, which takes a `socket` grant.

psql:
  about: -V|--version
  operands: text*
  does: [code runs SQL, system can change a database]
  needs: network credentials
  credentials: ~/.pgpass ~/.pg_service.conf ~/.postgresql $PGPASSWORD $PGPASSFILE
  obeys: PGHOST PGHOSTADDR PGPORT PGUSER PGDATABASE PGSERVICE PGSSLMODE PGOPTIONS
  flags: -h|--host=address -p|--port= -U|--username= -d|--dbname= -c|--command= -f|--file=read
    -o|--output=write -v|--set= -l|--list -A|--no-align -t|--tuples-only -q|--quiet -x -X -w -W -1
    -F= -P= --csv

pg_dump pg_dumpall pg_isready:
  about: -V|--version
  operands: text
  does: host ? # the database's name may be a URL
  needs: network credentials
  credentials: ~/.pgpass ~/.pg_service.conf ~/.postgresql $PGPASSWORD $PGPASSFILE
  obeys: PGHOST PGHOSTADDR PGPORT PGUSER PGDATABASE PGSERVICE PGSSLMODE PGOPTIONS
  flags: -h|--host=address -p|--port= -U|--username= -d|--dbname= -f|--file=create -F|--format=
    -t|--table= -T|--exclude-table= -n|--schema= -N|--exclude-schema= -s|--schema-only -j|--jobs=
    -a|--data-only -c|--clean -C|--create -O|--no-owner -x|--no-acl|--no-privileges -Z|--compress=
    --if-exists --inserts -v|--verbose -q -w -W

pg_restore:
  about: -V|--version
  operands: read*
  does: system changes a database
  needs: network credentials
  credentials: ~/.pgpass ~/.pg_service.conf ~/.postgresql $PGPASSWORD $PGPASSFILE
  obeys: PGHOST PGHOSTADDR PGPORT PGUSER PGDATABASE PGSERVICE PGSSLMODE PGOPTIONS
  flags: -h|--host=address -p|--port= -U|--username= -d|--dbname= -j|--jobs= --clean --if-exists
    --no-owner -v|--verbose -w -W -f|--file=output -l|--list
  when:
    --file --list: {instead: yes, needs: ""} # with these it never connects

createdb dropdb createuser dropuser vacuumdb reindexdb:
  about: -V|--version
  operands: read*
  does: system changes a database
  needs: network credentials
  credentials: ~/.pgpass ~/.pg_service.conf ~/.postgresql $PGPASSWORD $PGPASSFILE
  obeys: PGHOST PGHOSTADDR PGPORT PGUSER PGDATABASE PGSERVICE PGSSLMODE PGOPTIONS
  flags: -h|--host=address -p|--port= -U|--username= -d|--dbname= -j|--jobs= --clean --if-exists
    --no-owner -v|--verbose -w -W

mysql mariadb mysqladmin:
  about: -V|--version
  operands: text*
  does: [code runs SQL, system can change a database]
  needs: network credentials
  credentials: ~/.my.cnf ~/.mylogin.cnf $MYSQL_PWD
  obeys: MYSQL_HOST MYSQL_TCP_PORT MYSQL_UNIX_PORT
  flags: -h|--host=address -P|--port= -u|--user= -p|--password=? -D|--database= -e|--execute=
    -S|--socket= -B|--batch -N|--skip-column-names -s|--silent -t|--table

mysqldump mariadb-dump:
  about: -V|--version
  operands: text*
  needs: network credentials
  credentials: ~/.my.cnf ~/.mylogin.cnf $MYSQL_PWD
  obeys: MYSQL_HOST MYSQL_TCP_PORT MYSQL_UNIX_PORT
  flags: -h|--host=address -P|--port= -u|--user= -p|--password=? -A|--all-databases -B|--databases
    -d|--no-data -R|--routines --triggers --single-transaction -q|--quick -r|--result-file=write

redis-cli valkey-cli:
  about: -v|--version
  operands: text*
  does: system can change a database
  needs: network credentials
  credentials: $REDISCLI_AUTH
  flags: -h=host -u=host -p= -n= -a= --user= --tls --raw -c
  commands:
    ping PING: &asks {operands: text*, does: ""}
    info INFO: *asks
    get GET: *asks
    hgetall HGETALL: *asks
    keys KEYS: *asks
    ttl TTL: *asks
    llen LLEN: *asks
    dbsize DBSIZE: *asks
    flushall FLUSHALL: {operands: text*}
    flushdb FLUSHDB: {operands: text*}

mongosh mongo:
  about: --version
  operands: text*
  does: [code runs JavaScript, system can change a database]
  needs: network
  flags: --host=host --port= --eval= -u|--username= -p|--password= --quiet

sqlite3:
  about: -version|--version
  operands: text*
  does: code runs SQL # `.shell` and `writefile()` work even with -readonly
  flags: -readonly -header -noheader -csv -json -column -line -box -batch -bail -separator= -cmd=
