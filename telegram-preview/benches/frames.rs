//! The cost of one frame (mend, fit and render for Telegram), after none and after many pages are sealed.

use criterion::{BatchSize, Criterion};
use std::hint::black_box;
use std::time::{Duration, Instant};
use tutur_channels::{DeliveryOptions, Parcel, platforms};
use tutur_chunker::Envelope;
use tutur_telegram_preview::{Preview, PreviewMode};

const PARAGRAPH: &str =
    "The crossing takes **forty minutes** in fair weather; see [the table](https://example.org).\n\n";

fn frames(criterion: &mut Criterion) {
    let telegram = platforms().iter().find(|platform| platform.id() == "telegram").unwrap();
    let fitter = DeliveryOptions::new(&telegram.profile()).fitter;
    for sealed in [0, 10, 250] {
        // Leaves about half a page live, whatever came before it.
        let prepare = || {
            let (mut preview, mut now) = (Preview::new(PreviewMode::Partial, fitter.clone()), Instant::now());
            let (mut pages, mut live) = (0, 0);
            while pages < sealed || live < 2000 {
                now += Duration::from_secs(1);
                preview.handle_text(&PARAGRAPH.repeat(if pages + 1 < sealed { 40 } else { 1 }), now);
                while let Some(envelope) = preview.poll_output(now) {
                    match envelope {
                        Envelope::Barrier(Parcel::Frame(frame)) => live = frame.markdown().len(),
                        _ => pages += 1,
                    }
                }
            }
            (preview, now + Duration::from_secs(1))
        };
        let frame = |(preview, now): &mut (Preview, Instant)| {
            preview.handle_text("And **more", *now);
            let Some(Envelope::Barrier(Parcel::Frame(frame))) = preview.poll_output(*now) else { panic!("no frame") };
            black_box(fitter.cut(frame.markdown()));
        };
        let name = format!("frame after {sealed} sealed pages");
        criterion.bench_function(&name, |bencher| bencher.iter_batched_ref(prepare, frame, BatchSize::PerIteration));
    }
}

fn main() {
    let mut criterion =
        Criterion::default().measurement_time(Duration::from_secs(3)).sample_size(30).configure_from_args();
    frames(&mut criterion);
    criterion.final_summary();
}
