//! `ts proxy`, between a client and a provider of the test's own.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::{Barrier, Mutex, mpsc};

use super::upstream::{self, Message, Upstream, post, reply};
use super::*;
use crate::support::{eventually, test_run};

const STREAM_HEAD: &str = "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n";

pub struct Proxy {
    child: Child,
    url: String,
}

impl Proxy {
    pub fn start(home: &Home, upstream: &str) -> Self {
        let mut command = home.ts(&["proxy", "--listen", "0", "--upstream", upstream]);
        command.env("TOKEN_SAVER_LOG", home.path().join("log"));
        let said = File::create(home.path().join("said")).unwrap();
        let mut child = command.stdout(Stdio::piped()).stderr(said).spawn().unwrap();
        let url = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { child, url }
    }

    pub fn send(&self, api: Api, thread: &str, uses: &[Use]) -> Message {
        let headers = format!("thread-id: {thread}\r\nx-api-key: dummy-key\r\n");
        post(&format!("{}{}", self.url, api.path()), &headers, &api.body(uses).to_string())
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

fn willing() -> Upstream {
    Upstream::new(|_, stream| reply(stream, 200, "application/json", "{}"))
}

fn last_sent(upstream: &Upstream) -> Value {
    serde_json::from_str(&upstream.last_body()).unwrap()
}

/// Sends a request, lets its cache expire, and sends one that is cut.
fn send_until_cut(home: &Home, proxy: &Proxy, api: Api, count: usize) -> Message {
    proxy.send(api, "one", &reads(count - 1));
    let_days_pass(home, 1);
    proxy.send(api, "one", &reads(count))
}

#[test]
fn a_cut_is_made_again_after_a_restart_and_in_a_fork() {
    for api in APIS {
        let (home, upstream) = (Home::new(), willing());
        send_until_cut(&home, &Proxy::start(&home, &upstream.url), api, 8);
        let cut = upstream.last_body();
        assert_eq!(api.cut_results(&last_sent(&upstream)), [0, 1, 2, 3, 4]);
        let proxy = Proxy::start(&home, &upstream.url);
        for thread in ["one", "fork"] {
            proxy.send(api, thread, &reads(10));
            assert!(
                upstream.last_body().starts_with(cut.trim_end_matches("]}")),
                "{api:?} {thread}"
            );
        }
        let thinking = upstream.last_body().matches("signature").count();
        assert_eq!(thinking, if api == Api::Messages { 2 } else { 0 });
        // Another conversation may have the same ids.
        let other = Vec::from_iter((20..28).map(read));
        proxy.send(api, "other", &other);
        assert!(api.cut_results(&last_sent(&upstream)).is_empty());
        let written = home.read("log") + &home.read("said");
        assert!(!written.contains("dummy-key") && !written.contains("weigh"));
    }
}

#[test]
fn a_stub_never_takes_the_place_of_what_the_model_has_not_read() {
    let (home, upstream) = (Home::new(), willing());
    let proxy = Proxy::start(&home, &upstream.url);
    send_until_cut(&home, &proxy, Api::Messages, 8);
    // A conversation that was rewound, and a new one that starts alike, get the originals.
    for thread in ["one", "new"] {
        proxy.send(Api::Messages, thread, &reads(2));
        assert_eq!(upstream.last_body(), Api::Messages.body(&reads(2)).to_string());
    }
    let send_with_one_id = |uses: &[Use]| {
        let body = (0..uses.len()).fold(Api::Chat.body(uses).to_string(), |body, n| {
            body.replace(&format!("\"call_{n}\""), "\"call\"")
        });
        post(&format!("{}{}", proxy.url, Api::Chat.path()), "", &body);
        Api::Chat.cut_results(&last_sent(&upstream))
    };
    send_with_one_id(&reads(7));
    let_days_pass(&home, 1);
    assert_eq!(send_with_one_id(&reads(8)), [0, 1, 2, 3, 4]);
    assert_eq!(send_with_one_id(&[reads(8), reads(1)].concat()), [0, 1, 2, 3, 4]);
}

#[test]
fn new_shell_results_are_shortened_and_masked_once() {
    let (home, upstream) = (Home::new(), willing());
    let proxy = Proxy::start(&home, &upstream.url);
    let frame = "Wall time: 1 seconds\nProcess exited with code 0\nOutput:\n";
    let mut uses =
        vec![("exec_command", json!({ "cmd": "cargo test" }), format!("{frame}{}", test_run(90)))];
    proxy.send(Api::Responses, "one", &uses);
    let short = Api::Responses.results(&last_sent(&upstream)).remove(0);
    assert!(short.starts_with(frame) && short.contains("\n[ts] ") && !short.contains("case_45"));
    uses.push(shell("env", "DB_PASSWORD=hunter2\n"));
    proxy.send(Api::Responses, "one", &uses);
    let results = Api::Responses.results(&last_sent(&upstream));
    assert!(results[0] == short && results[1].starts_with("DB_PASSWORD=[masked]"));
    assert_eq!(home.json(&["stats"])["total"]["runs"], 2);
}

fn send_body(proxy: &Proxy, api: Api, body: &Value) {
    post(&format!("{}{}", proxy.url, api.path()), "", &body.to_string());
}

#[test]
fn every_text_part_of_a_shell_result_is_masked() {
    let (home, upstream) = (Home::new(), willing());
    let proxy = Proxy::start(&home, &upstream.url);
    let parts = json!([
        { "type": "text", "text": "DB_PASSWORD=hunter2\n" },
        { "type": "image", "source": {} },
        { "type": "text", "text": "exit 0" },
    ]);
    for (api, line) in APIS.into_iter().zip(["env", "env", "env; cat AGENTS.md >/dev/null"]) {
        let body = api.body(&[shell(line, "PARTS")]).to_string();
        let body = body.replace("\"PARTS\"", &parts.to_string());
        send_body(&proxy, api, &serde_json::from_str(&body).unwrap());
        let sent = upstream.last_body();
        assert!(sent.contains("DB_PASSWORD=[masked]") && !sent.contains("hunter2"), "{sent}");
        assert!(sent.contains(&format!("{},{}]", parts[1], parts[2])), "{sent}");
    }
}

#[test]
fn a_script_with_two_commands_is_masked_and_shortened() {
    let (home, upstream) = (Home::new(), willing());
    let proxy = Proxy::start(&home, &upstream.url);
    let [env, tests] = ["A=1\nDB_PASSWORD=hunter2\n", &test_run(90)]
        .map(|output| json!({ "exit_code": 0, "original_token_count": 7, "output": output }));
    let [one, two] = ["env", "cargo test"].map(|it| format!("tools.exec_command({{cmd: {it:?}}})"));
    let scripts = [
        (format!("text(await {one}); text(await {two})"), vec![env.clone(), tests.clone()], true),
        (format!("text(await Promise.all([{one}, {two}]))"), vec![json!([env, tests])], false),
    ];
    for (script, printed, is_shortened) in scripts {
        let mut body = Api::Responses.body(&[("exec", script.into(), String::new())]);
        body["input"][2]["output"] = script_result(&printed);
        send_body(&proxy, Api::Responses, &body);
        let sent = upstream.last_body();
        assert!(sent.contains("DB_PASSWORD=[masked]") && !sent.contains("hunter2"), "{sent}");
        assert_eq!(sent.matches(r#"original_token_count\":7"#).count(), 2);
        assert_eq!(sent.contains("case_45"), !is_shortened);
    }
}

#[test]
fn a_mask_holds_when_the_oldest_turns_are_dropped() {
    for api in APIS {
        let (home, upstream) = (Home::new(), willing());
        let proxy = Proxy::start(&home, &upstream.url);
        let uses = [idling(2), vec![shell("env", "DB_PASSWORD=hunter2\n")], idling(2)].concat();
        for (dropped, count) in [(0, 2), (1, 3), (2, 4), (0, 5), (0, 5)] {
            let mut body = api.body(&uses[..count]);
            body[api.key()].as_array_mut().unwrap().drain(1..1 + 2 * dropped);
            send_body(&proxy, api, &body);
        }
        let sent = upstream.requests();
        assert!(sent.iter().all(|request| !request.body.contains("hunter2")), "{api:?}");
        assert!(sent[3].body == sent[4].body && !sent[4].body.contains("signature"));
    }
}

#[test]
fn shortening_keeps_a_notice() {
    let (home, upstream) = (Home::new(), willing());
    let notice = "<system-reminder>\nThe user says: stop.\n</system-reminder>";
    let uses = [shell("cargo test", &format!("{notice}\n{}", test_run(90)))];
    Proxy::start(&home, &upstream.url).send(Api::Messages, "one", &uses);
    let result = Api::Messages.results(&last_sent(&upstream)).remove(0);
    assert!(result.ends_with(notice) && !result.contains("case_45"), "{result}");
}

#[test]
fn a_refused_request_is_sent_as_it_came_and_the_user_is_told() {
    let home = Home::new();
    let upstream = Upstream::new(|request, stream| {
        reply(
            stream,
            if request.body.contains(MARK) { 400 } else { 200 },
            "application/json",
            "{}",
        );
    });
    let proxy = Proxy::start(&home, &upstream.url);
    assert!(send_until_cut(&home, &proxy, Api::Messages, 8).head.starts_with("http/1.1 200"));
    assert_eq!(upstream.last_body(), Api::Messages.body(&reads(8)).to_string());
    assert!(
        home.read("said")
            .contains("refused an edited request (400 Bad Request), so ts sent the original")
    );
    let_days_pass(&home, 1);
    proxy.send(Api::Messages, "one", &reads(12));
    assert_eq!(upstream.requests().len(), 4);
}

#[test]
fn a_refusal_never_puts_a_secret_back() {
    let home = Home::new();
    let upstream = Upstream::new(|_, stream| reply(stream, 400, "text/plain", "no such beta"));
    let proxy = Proxy::start(&home, &upstream.url);
    let answer = proxy.send(Api::Chat, "one", &[shell("env", "DB_PASSWORD=hunter2\n")]);
    assert_eq!(answer.body, "no such beta");
    assert!(upstream.requests().iter().all(|request| !request.body.contains("hunter2")));
}

#[test]
fn cutting_stops_when_the_cache_collapses() {
    let home = Home::new();
    let upstream = Upstream::new(|_, stream| {
        let usage = json!({ "input_tokens": 2, "cache_read_input_tokens": 0, "cache_creation_input_tokens": 12_000 });
        let event = format!("data: {}\n\n", json!({ "message": { "usage": usage } }));
        reply(stream, 200, "text/event-stream", &event);
    });
    let proxy = Proxy::start(&home, &upstream.url);
    send_until_cut(&home, &proxy, Api::Messages, 8);
    for count in [9, 10] {
        proxy.send(Api::Messages, "one", &reads(count));
    }
    eventually("the user is told", || home.read("said").contains("gets no more cuts"));
    let_days_pass(&home, 1);
    proxy.send(Api::Messages, "one", &reads(14));
    assert_eq!(Api::Messages.cut_results(&last_sent(&upstream)), [0, 1, 2, 3, 4]);
    assert!(home.json(&["stats"])["history"][0]["rewrite_cost"].as_i64() > Some(15_000));
}

#[test]
fn what_it_does_not_know_passes() {
    let home = Home::new();
    let upstream = Upstream::new(|_, stream| reply(stream, 418, "text/plain", "a teapot"));
    let proxy = Proxy::start(&home, &format!("{}/base/", upstream.url));
    for path in ["/v9/novel?a=%20b", "/v1/messages"] {
        let answer = post(&format!("{}{path}", proxy.url), "x-novel: 1\r\n", "{ not JSON");
        assert!(answer.head.starts_with("http/1.1 418") && answer.head.contains("x-novel: yes"));
        let request = upstream.requests().pop().unwrap();
        assert!(
            request.head.starts_with(&format!("post /base{path} "))
                && request.head.contains("x-novel: 1")
        );
        assert_eq!([answer.body, request.body], ["a teapot", "{ not JSON"]);
    }
}

#[test]
fn what_it_will_not_serve_gets_a_reason_and_goes_nowhere() {
    let (home, upstream) = (Home::new(), willing());
    let proxy = Proxy::start(&home, &upstream.url);
    let right = format!("{}/v1/messages", proxy.url);
    let no_secret = format!("{}/v1/messages", proxy.url.rsplit_once('/').unwrap().0);
    let cases = [
        (&no_secret, "", String::new(), "403", "with its secret"),
        (&right, "origin: https://example.com\r\n", String::new(), "403", "web page"),
        (
            &right,
            "authorization: Bearer sk-ant-oat01-dummy\r\n",
            String::new(),
            "400",
            "subscription",
        ),
        (&right, "chatgpt-account-id: 1\r\n", String::new(), "400", "subscription"),
        (&right, "upgrade: websocket\r\n", String::new(), "426", "WebSocket"),
        (&right, "", " ".repeat(33 << 20), "413", "larger than 32 MiB"),
    ];
    for (url, headers, body, status, cause) in cases {
        let answer = post(url, headers, &body);
        assert!(
            answer.head[9..].starts_with(status) && answer.body.contains(cause),
            "{}",
            answer.body
        );
    }
    assert!(upstream.requests().is_empty());
    let output = home.run(&["proxy", "--listen", "0.0.0.0:0", "--upstream", &upstream.url]);
    assert!(output.status.code() == Some(2) && text(&output.stderr).contains("not on loopback"));
}

/// Never change `released/proxy-secret-v1`. Clients have that secret in their base URL.
#[test]
fn a_released_secret_stays_the_one_in_the_url() {
    let sample =
        crate::support::repository().join("tests/released/proxy-secret-v1/state/proxy-secret-v1");
    let (home, upstream, secret) =
        (Home::new(), willing(), std::fs::read_to_string(sample).unwrap());
    home.write("state/proxy-secret-v1", &secret);
    assert!(Proxy::start(&home, &upstream.url).url.ends_with(&format!("/{secret}")));
}

#[test]
fn a_reply_streams_and_a_broken_one_ends_in_an_error() {
    let home = Home::new();
    let (go_on, waiting) = mpsc::channel::<()>();
    let waiting = Mutex::new(waiting);
    let upstream = Upstream::new(move |_, stream| {
        write!(stream, "{STREAM_HEAD}content-length: 999\r\n\r\ndata: 1\n\ndata: {{\"half")
            .unwrap();
        _ = waiting.lock().unwrap().recv();
    });
    let proxy = Proxy::start(&home, &upstream.url);
    for (api, start) in APIS.into_iter().zip(["event: error", "event: response.failed", "data: {"])
    {
        let mut answer = upstream::open(&format!("{}{}", proxy.url, api.path()), "", "{}");
        upstream::read_head(&mut answer);
        assert_eq!(upstream::read_chunk(&mut answer), "data: 1\n\n");
        go_on.send(()).unwrap();
        let end = upstream::read_chunk(&mut answer);
        assert!(
            end.starts_with(start) && end.contains("the upstream broke its reply off"),
            "{end}"
        );
    }
}

#[test]
fn an_upstream_that_stalls_or_is_gone_is_named() {
    let home = Home::new();
    home.write(".config/token-saver/config.toml", "[proxy]\nstall_seconds = 1\n");
    let upstream = Upstream::new(|request, stream| {
        if request.head.contains("/responses") {
            write!(stream, "{STREAM_HEAD}\r\ndata: 1\n\n").unwrap();
        }
        _ = std::io::copy(stream, &mut std::io::sink());
    });
    let proxy = Proxy::start(&home, &upstream.url);
    for api in [Api::Messages, Api::Responses] {
        assert!(proxy.send(api, "one", &[]).body.contains("the upstream sent nothing for 1 s"));
    }
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let answer = Proxy::start(&home, &format!("http://{closed}")).send(Api::Chat, "one", &[]);
    assert!(answer.head.starts_with("http/1.1 502") && answer.body.contains("Connection refused"));
}

#[test]
fn it_holds_32_conversations_at_once() {
    let (home, all_there) = (Home::new(), Barrier::new(32));
    let upstream = Upstream::new(move |request, stream| {
        all_there.wait();
        reply(stream, 200, "text/plain", &request.body);
    });
    let proxy = &Proxy::start(&home, &upstream.url);
    std::thread::scope(|scope| {
        for n in 0..32 {
            scope.spawn(move || {
                let answer = proxy.send(Api::Chat, &n.to_string(), &[read(n)]);
                assert_eq!(answer.body, Api::Chat.body(&[read(n)]).to_string());
            });
        }
    });
}

#[test]
fn a_program_gets_one_base_url_and_decides_the_status() {
    let (home, upstream) = (Home::new(), willing());
    let script = "echo \"${OPENAI_BASE_URL:+openai}${ANTHROPIC_BASE_URL:+anthropic}\"; exit 7";
    for (end, expected) in [("/v1", "openai\n"), ("", "anthropic\n")] {
        let url = format!("{}{end}", upstream.url);
        let output = home.run(&["proxy", "--upstream", &url, "--", "sh", "-c", script]);
        assert_eq!((output.status.code(), text(&output.stdout).as_str()), (Some(7), expected));
        assert!(text(&output.stderr).contains("sent no request"));
    }
    assert!(text(&home.run(&["proxy", "--", "true"]).stderr).contains("--upstream"));
    assert_eq!(
        home.run(&["proxy", "--upstream", &upstream.url, "--", "missing"]).status.code(),
        Some(127)
    );
}

#[test]
fn the_client_of_a_killed_proxy_is_told() {
    let (home, upstream) = (Home::new(), willing());
    let script = "echo $TS_PROXY_URL; read line";
    let mut command = home.ts(&["proxy", "--upstream", &upstream.url, "--", "sh", "-c", script]);
    let mut proxy = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let keeps_the_program = proxy.stdin.take();
    let url = BufReader::new(proxy.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let url = format!("{url}/v1/messages");
    assert_eq!(post(&url, "", "{}").body, "{}");
    proxy.kill().unwrap();
    proxy.wait().unwrap();
    assert!(post(&url, "", "{}").body.contains("it was killed"));
    drop(keeps_the_program);
}
