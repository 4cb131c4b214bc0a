/** The name that the local network goes by. */
export const network = "stellar:testnet";
