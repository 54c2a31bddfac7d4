# Interpreters, compilers and build tools. All are code, except when they only name their version.

python python3 python3.9 python3.10 python3.11 python3.12 python3.13 python3.14 python3.15:
  about: -V|--version
  syntax: ordered
  operands: text*
  does: code runs Python
  flags: -c -m -u -b -B -E -I -O -P -q -s -S -v -W= -X=

node nodejs:
  about: -v|--version
  syntax: ordered
  operands: text*
  does: code runs JavaScript
  steered-by: NODE_OPTIONS
  flags: -e|--eval -p|--print -c|--check -r|--require= --test

perl ruby php:
  about: --version
  syntax: ordered
  operands: text*
  does: code runs a script
  steered-by: PERL* RUBY* PHP*
  flags: -e -E -n -p -l -a -r -w -i=? -I=? -M=? -F=? -0=?

java javac:
  about: -version|--version
  operands: text*
  does: code runs Java
  steered-by: "*JAVA*_OPTIONS"

make gmake:
  about: -v|--version
  operands: text*
  does: code runs a Makefile
  steered-by: "*MAKEFLAGS"

gcc g++ cc c++ clang clang++ cmake ninja:
  about: --version
  operands: text*
  does: code builds a program

go:
  operands: text*
  does: code builds or runs Go
  obeys: GOFLAGS GOPROXY GOPRIVATE GOOS GOARCH CGO_ENABLED
  steered-by: GOFLAGS GOTOOLCHAIN GOROOT GOENV
  commands:
    version: {does: ""}
    get: &fetches {operands: text*, needs: network}
    install: *fetches
    mod: {operands: text*, commands: {download: *fetches, tidy: *fetches}}
