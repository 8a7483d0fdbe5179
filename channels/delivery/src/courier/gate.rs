//! The right to call a platform, for an account that several gateways share.

/// Tells a courier whether its gateway owns the account.
#[doc(hidden)]
#[async_trait::async_trait]
pub trait CallGate: Send + Sync {
    /// Waits while it is not known whether a call may start. After `false`, none ever may.
    async fn may_call(&self) -> bool;

    /// Returns when a call that is in flight has to be abandoned.
    async fn must_abandon_call(&self);
}
