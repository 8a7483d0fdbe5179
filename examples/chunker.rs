//! The chunker alone, with no runtime: text goes in as it arrives, and blocks that stand alone come out.

use tutur_chunker::{BoundsError, ChunkConfig, Chunker};

const REPLY: &str = "\
To count the words in a file, use a `Counter`:

```python
from collections import Counter
with open('notes.txt') as file:
    words = Counter(file.read().split())
for word, count in words.most_common(3):
    print(word, count)
```

That prints the **three** most common words.";

fn main() -> Result<(), BoundsError> {
    // The code is too long for one block, so its fence is closed and opened again.
    let mut chunker = Chunker::new(ChunkConfig::new(40, 130)?);
    for delta in REPLY.split_inclusive(' ') {
        chunker.push(delta);
        print_blocks(&mut chunker);
    }
    chunker.flush();
    print_blocks(&mut chunker);
    Ok(())
}

fn print_blocks(chunker: &mut Chunker) {
    while let Some(block) = chunker.poll_block() {
        println!("── bytes {:?}, {}\n{}", block.source(), block.boundary(), block.text());
    }
}
