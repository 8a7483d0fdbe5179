//! The released API of `tutur_telegram_preview`, as `generate.py` wrote it.

pub mod activity {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_telegram_preview::Activity;

    pub fn variants(value: Activity) {
        let _: fn(String) -> Activity = Activity::Reasoning;
        let _: fn(String) -> Activity = Activity::Tool;
        match value {
            Activity::Reasoning(_) => {}
            Activity::Tool(_) => {}
            _ => {}
        }
    }
    pub fn traits_1(
        value: Activity,
    ) -> impl Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
    #[cfg(feature = "actor")]
    pub fn traits_2(value: Activity) -> impl actix::Message<Result = ()> {
        value
    }
}

pub mod preview {
    use std::time::Instant;
    use tutur_channels::{Fitter, Parcel};
    use tutur_chunker::{ChunkMode, Envelope};
    use tutur_telegram_preview::{Activity, Preview, PreviewMode};

    const _: fn(PreviewMode, Fitter) -> Preview = Preview::new;
    const _: fn(Preview, ChunkMode) -> Preview = Preview::with_chunk_mode;
    const _: fn(&mut Preview, usize) = Preview::resume_at;
    const _: fn(&mut Preview, Envelope<Parcel>, Instant) = Preview::handle;
    const _: fn(&mut Preview, &str, Instant) = Preview::handle_text;
    const _: fn(&mut Preview, &Activity, Instant) = Preview::handle_activity;
    const _: fn(&mut Preview, Instant) = Preview::handle_shown;
    const _: fn(&Preview) -> Option<Instant> = Preview::deadline;
    const _: fn(&mut Preview, Instant) -> Option<Envelope<Parcel>> = Preview::poll_output;
    pub fn traits(value: Preview) -> impl Send + Sync + Unpin {
        value
    }
}

#[cfg(feature = "actor")]
pub mod preview_actor {
    use actix::{Actor, Context, Handler, Recipient};
    use tutur_channels::{FrameShown, Parcel};
    use tutur_chunker::Envelope;
    use tutur_telegram_preview::{Activity, Preview, PreviewActor};

    const _: fn(Preview, Recipient<Envelope<Parcel>>) -> PreviewActor = PreviewActor::new;
    pub fn traits(
        value: PreviewActor,
    ) -> impl Actor<Context = Context<PreviewActor>>
    + Handler<Activity, Result = ()>
    + Handler<Envelope<Parcel>, Result = ()>
    + Handler<FrameShown, Result = ()>
    + Send
    + Sync
    + Unpin {
        value
    }
}

pub mod preview_mode {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_chunker::ChunkConfig;
    use tutur_telegram_preview::PreviewMode;

    pub fn variants(value: PreviewMode) {
        let _: PreviewMode = PreviewMode::Partial;
        let _: fn(ChunkConfig) -> PreviewMode = PreviewMode::Block;
        let _: PreviewMode = PreviewMode::Progress;
        let _: PreviewMode = PreviewMode::Off;
        match value {
            PreviewMode::Partial => {}
            PreviewMode::Block(_) => {}
            PreviewMode::Progress => {}
            PreviewMode::Off => {}
            _ => {}
        }
    }
    pub fn traits(
        value: PreviewMode,
    ) -> impl Clone + Copy + Debug + Default + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
}
