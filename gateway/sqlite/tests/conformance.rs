//! SQLite keeps the rules of a store.

use tutur_engine::Error;
use tutur_engine::store::{Store, async_trait, conformance};
use tutur_sqlite::Sqlite;

struct Folder(tempfile::TempDir);

#[async_trait]
impl conformance::Database for Folder {
    async fn gateway(&self) -> Result<Box<dyn Store>, Error> {
        Ok(Box::new(Sqlite::open(self.0.path())?))
    }

    async fn operator(&self) -> Result<Box<dyn Store>, Error> {
        Ok(Box::new(Sqlite::inspect(self.0.path())?.expect("a gateway has made the file")))
    }
}

#[tokio::test]
async fn sqlite_keeps_every_rule() -> Result<(), Error> {
    conformance::check(async || Folder(tempfile::tempdir().unwrap())).await
}
