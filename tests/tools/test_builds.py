"""Compilers and package managers make what they make outside, and nothing else."""


def test_make_and_gcc_build_in_parallel(bench):
    bench.write("main.c", '#include <stdio.h>\nint two(void);\nint main() { printf("%d", two()); }')
    bench.write("two.c", "int two(void) { return 2; }")
    bench.write("Makefile", "main: main.o two.o\n")
    assert bench.inside("make -s -j2 && ./main") == "2"
    assert bench.names() == ["Makefile", "main", "main.c", "main.o", "two.c", "two.o"]


def test_npm_packs_installs_and_runs_a_test_that_serves(bench):
    bench.write("../.npmrc", "//registry.example.test/:_authToken=decoy\n")
    bench.write("word/package.json", '{"name": "word", "version": "1.0.0"}')
    bench.write("word/index.js", "module.exports = 'hello'")
    bench.write("package.json", '{"scripts": {"test": "node test.js"}}')
    test = """
        const http = require('http')
        const server = http.createServer((_, reply) => reply.end(require('word')))
        server.listen(0, '127.0.0.1', () => http.get(
            {host: '127.0.0.1', port: server.address().port},
            reply => reply.on('data', word => { console.log(`${word}`); process.exit() })))
    """
    bench.write("test.js", test)
    bench.inside("tar -czf word.tgz word && npm install --offline --no-audit ./word.tgz", yes=True)
    assert bench.inside("npm test --silent") == "hello\n"
    made = ["node_modules", "package-lock.json", "package.json", "test.js", "word", "word.tgz"]
    assert bench.names() == made
    assert list(bench.home.glob(".cache/reach/*/npm/_cacache"))


def test_cargo_builds_and_tests_with_the_users_settings(bench, monkeypatch):
    monkeypatch.setenv("CARGO_HOME", str(bench.root / "cargo"))
    bench.write("../../cargo/config.toml", '[env]\nWORD = "hello"\n')
    bench.write("Cargo.toml", '[package]\nname = "app"\nversion = "0.1.0"\n')
    bench.write("src/main.rs", 'fn main() { print!(env!("WORD")) }\n#[test] fn passes() {}')
    assert bench.inside("cargo run -q") == "hello"
    assert "1 passed" in bench.inside("cargo test -q")
    assert bench.inside("touch src/main.rs; cargo run -q", net=["localhost:1"], yes=True) == "hello"
    assert bench.names() == ["Cargo.lock", "Cargo.toml", "src", "target"]


def test_java_compiles_and_runs_within_a_memory_limit(bench):
    source = """
        public class App {
            public static void main(String[] words) throws Exception {
                java.io.File.createTempFile("app", null);
                new java.net.ServerSocket(0).close();
                System.out.print(System.getProperty("user.name"));
            }
        }
    """
    bench.write("App.java", source)
    user = bench.outside("id -un").strip()
    assert bench.inside("javac App.java && java App", memory="512M") == user
    assert bench.names() == ["App.class", "App.java"]
