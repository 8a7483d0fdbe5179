//! Rendering and fitting, per dialect and size, beside one pulldown-cmark pass over the same text.
//!
//! Criterion reports throughput, so linear work shows the same figure at every size. A table of ratios follows.

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput};
use pulldown_cmark::{Options, Parser};
use std::hint::black_box;
use std::time::{Duration, Instant};
use tutur_channels::{Fitter, platforms};

const SIZES: [usize; 3] = [10_000, 100_000, 1_000_000];

const SECTION: &str = r"## Brewing tea

Water that is **just off the boil** suits most leaves, but *green* tea turns bitter above 80 °C. The
[tasting notes](https://example.org/tea/notes) say why, and the cooling follows \(T_t = T_0 e^{-kt}\).
お茶は**「温度」**が大切です。Чай заваривают три минуты 🍵.

1. Warm the pot & rinse it.
2. Add the leaves:
   - one spoon for each cup
   - and `one < two` for the pot

> A watched pot never boils.

```rust
fn steep(leaves: &[Leaf], minutes: u32) -> Result<Cup, Bitter> {
    leaves.iter().try_fold(Cup::new(), |cup, leaf| cup.infuse(leaf, minutes))
}
```

| Tea | Heat | Minutes |
|---|--:|--:|
| 緑茶 | 80 | 2 |
| Assam | 100 | 4 |

";

/// Times `work` at each size, and gives the fastest sample's seconds for each byte.
fn measure(criterion: &mut Criterion, name: &str, work: impl Fn(&str) -> usize) -> [f64; SIZES.len()] {
    let mut group = criterion.benchmark_group(name);
    group.sampling_mode(SamplingMode::Flat);
    SIZES.map(|size| {
        let reply = SECTION.repeat(size / SECTION.len());
        let mut fastest = f64::NAN;
        group.throughput(Throughput::Bytes(reply.len() as u64));
        group.bench_function(BenchmarkId::from_parameter(size), |bencher| {
            bencher.iter_custom(|rounds| {
                let start = Instant::now();
                for _ in 0..rounds {
                    black_box(work(black_box(&reply)));
                }
                let elapsed = start.elapsed();
                fastest = fastest.min(elapsed.as_secs_f64() / rounds as f64);
                elapsed
            });
        });
        fastest / reply.len() as f64
    })
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .nresamples(2000)
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(500))
        .configure_from_args();
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let baseline = measure(&mut criterion, "pulldown-cmark", |reply| Parser::new_ext(reply, options).count());

    let mut rows = Vec::new();
    for platform in platforms() {
        let profile = platform.profile();
        let fitter = Fitter::new(profile.dialect, profile.chunk_limit)
            .with_max_lines(profile.max_lines)
            .with_tables(profile.tables);
        let (render, fit) = (format!("render/{}", platform.id()), format!("fit/{}", platform.id()));
        rows.push((measure(&mut criterion, &render, |reply| fitter.render(reply).size()), render));
        rows.push((measure(&mut criterion, &fit, |reply| fitter.cut(reply).len()), fit));
    }

    println!("times one pulldown-cmark pass, at {SIZES:?} bytes");
    for (costs, name) in rows {
        let ratios = costs.iter().zip(baseline).map(|(cost, baseline)| format!("{:8.1}", cost / baseline));
        println!("{name:16}{}", ratios.collect::<String>());
    }
}
