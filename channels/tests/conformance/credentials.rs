//! Connecting, with good credentials and bad.

use crate::rig::{Rig, kind};
use tutur_channels::{Credentials, FailureKind};

on_every_platform!(tokio::test, http:
    good_credentials_give_a_name,
    wrong_credentials_are_unauthorized,
    missing_and_malformed_credentials_are_named,
);

async fn good_credentials_give_a_name(rig: Rig) {
    let name = rig.connect(&format!("{}/", rig.root), &[]).unwrap().verify().await.unwrap();
    let expected = match rig.id {
        "signal" => "+15555550100",
        "msteams" => "00000000-aaaa",
        _ => "tutur_sim_bot",
    };
    assert!(name.contains(expected), "{name}");
}

async fn wrong_credentials_are_unauthorized(mut rig: Rig) {
    let (name, _) = rig.simulator.credentials("")[0];
    rig.channel = rig.connect(&rig.root, &[(name, "1:wrong")]).unwrap();
    assert_eq!(kind(rig.channel.verify().await), FailureKind::Permanent("unauthorized"));
    let failure = rig.send("text").await.unwrap_err();
    assert_eq!(*failure.kind(), FailureKind::Permanent("unauthorized"));
    assert!(failure.to_string().contains(name), "{failure}");
}

async fn missing_and_malformed_credentials_are_named(rig: Rig) {
    let error = |root: &str, changes: &[(&str, &str)]| rig.connect(root, changes).err().unwrap().to_string();
    for key in rig.simulator.platform().credentials().iter().filter(|key| key.is_required()) {
        assert!(error(&rig.root, &[(key.name(), "")]).contains(key.env_var()));
        for token in ["hidden\n", "Bot hidden", "hiddén"].into_iter().filter(|_| key.is_secret()) {
            let error = error(&rig.root, &[(key.name(), token)]);
            assert!(error.contains(key.name()) && !error.contains("hidd"), "{error}");
        }
    }
    let (root_key, _) = rig.simulator.credentials("").pop().unwrap();
    for root in ["localhost:8080", "127.0.0.1", "ftp://127.0.0.1", "http://me:hidden@127.0.0.1", "http://[::1]?hidden"]
    {
        let error = error(root, &[]);
        assert!(error.contains(root_key) && !error.contains("hidden"), "{error}");
    }
}

#[test]
fn credentials_compare_by_value_and_show_none() {
    let with = |token| Credentials::from_iter([("botToken", token)]);
    assert!(with("hidden") == with("hidden") && with("hidden") != with("other"));
    assert_eq!(format!("{:?}", with("hidden")), r#"{"botToken": "[secret]"}"#);
}
