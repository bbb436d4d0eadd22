// The SDK is installed only when the clients are run, so the type checker does not have it.
declare module "@modelcontextprotocol/sdk/*";
