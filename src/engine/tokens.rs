//! Gets the tokens for a command that reads several targets, so that each issuer is asked once.

use super::{Engine, EngineError};
use crate::collect::token::TokenClient;
use crate::secrets::Secrets;
use crate::target::{Location, Masked, Target};

impl Engine {
    /// Gives an engine that has a token in place of each of the client credentials. It fails if an issuer gives none.
    pub async fn signed_in(self) -> Result<Self, EngineError> {
        let mut options = self.options.clone();
        options.client_credentials.clear();
        for credentials in &self.options.client_credentials {
            let server = &credentials.server;
            let target =
                Target { label: server.to_string(), location: Location::Web(server.clone()), is_untrusted: false };
            match TokenClient::new(self.network()?, &target, &self.options).request(credentials).await.outcome {
                Ok(token) => {
                    options.secrets.push(token.value.clone());
                    options.network.tokens.push(token);
                }
                Err(failure) => {
                    let secrets = Secrets::new(options.secrets.iter().map(String::as_str));
                    let cause = secrets.mask(&failure.to_string()).into_owned();
                    return Err(EngineError::NoToken { server: Masked::new(server.as_str()), cause });
                }
            }
        }
        Ok(Self::new(options, self.policy))
    }
}
