//! Appends the suite's requests to the file that `RECORDED_REQUESTS` names, for the checkers in `.ci/checkers`.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use std::io::Write;
use tutur_channels::simulator::Simulator;

pub(crate) fn record(simulator: &Simulator) {
    let Some(path) = std::env::var_os("RECORDED_REQUESTS") else { return };
    let file = std::fs::File::options().append(true).open(path).unwrap();
    let (platform, test) = (simulator.platform().id(), std::thread::current().name().map(str::to_owned));
    simulator.observe_requests(move |request| {
        let record = json!({
            "platform": platform,
            "test": test,
            "method": request.method.as_str(),
            "url": request.url.as_str(),
            "contentType": request.header("content-type"),
            "body": BASE64_STANDARD.encode(&request.body),
        });
        // One write, so that the lines of tests that run side by side do not mix.
        (&file).write_all(format!("{record}\n").as_bytes()).unwrap();
    });
}
