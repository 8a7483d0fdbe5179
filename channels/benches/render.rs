//! Rendering and fitting, per dialect and size, beside one pulldown-cmark pass over the same text.
//!
//! The two take turns and each is given its best round, so the ratio holds on a machine whose speed varies.

use pulldown_cmark::{Options, Parser};
use std::hint::black_box;
use std::time::{Duration, Instant};
use tutur_channels::{Fitter, platforms};

const SIZES: [usize; 3] = [10_000, 100_000, 1_000_000];
const TRIAL: Duration = Duration::from_secs(1);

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

fn time(work: impl Fn(&str) -> usize, reply: &str) -> Duration {
    let start = Instant::now();
    black_box(work(black_box(reply)));
    start.elapsed()
}

fn print_ratios(name: &str, work: impl Fn(&str) -> usize) {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let ratios = SIZES.map(|size| {
        let (reply, began) = (SECTION.repeat(size / SECTION.len()), Instant::now());
        let (mut baseline, mut cost) = (Duration::MAX, Duration::MAX);
        while began.elapsed() < TRIAL {
            baseline = baseline.min(time(|reply| Parser::new_ext(reply, options).count(), &reply));
            cost = cost.min(time(&work, &reply));
        }
        format!("{:8.1}", cost.div_duration_f64(baseline))
    });
    println!("{name:16}{}", ratios.concat());
}

fn main() {
    println!("times one pulldown-cmark pass, at {SIZES:?} bytes");
    for platform in platforms() {
        let profile = platform.profile();
        let fitter = Fitter::new(profile.dialect, profile.chunk_limit)
            .with_max_lines(profile.max_lines)
            .with_tables(profile.tables);
        print_ratios(&format!("render/{}", platform.id()), |reply| fitter.render(reply).size());
        print_ratios(&format!("fit/{}", platform.id()), |reply| fitter.cut(reply).len());
    }
}
