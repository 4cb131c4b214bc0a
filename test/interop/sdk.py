"""Uses the local network as a Python wallet would, and prints what it saw as JSON.

Usage: sdk.py RPC_URL REGISTRY_CONTRACT USDC_ISSUER
"""

import json
import sys

import requests
from stellar_sdk import Asset, Keypair, SorobanServer, TransactionBuilder, scval
from stellar_sdk.contract import ContractClient
from stellar_sdk.soroban_rpc import EventFilter, EventFilterType, GetTransactionStatus

AGENT = "from_python"


def fund(server: SorobanServer, key: Keypair) -> None:
    faucet = server.get_network().friendbot_url
    requests.get(faucet, params={"addr": key.public_key}, timeout=30).raise_for_status()


def trust(server: SorobanServer, key: Keypair, asset: Asset) -> None:
    builder = TransactionBuilder(server.load_account(key.public_key), server.get_network().passphrase)
    transaction = builder.append_change_trust_op(asset).set_timeout(60).build()
    transaction.sign(key)
    result = server.poll_transaction(server.send_transaction(transaction).hash)
    if result.status != GetTransactionStatus.SUCCESS:
        sys.exit(f"the trustline was not added: {result}")


def register(registry: ContractClient, owner: Keypair) -> None:
    listing = scval.to_struct(
        {
            "capability": scval.to_string("math"),
            "description": scval.to_string("Listed from Python"),
            "endpoint": scval.to_string("http://127.0.0.1:1/math"),
            "hires_others": scval.to_bool(False),
            "id": scval.to_string(AGENT),
            "payee": scval.to_address(owner.public_key),
            "price_micro": scval.to_int64(1000),
            "role": scval.to_string("Worker"),
        }
    )
    arguments = [scval.to_address(owner.public_key), listing]
    registry.invoke("register_agent", arguments, source=owner.public_key, signer=owner).sign_and_submit()


def reprice(registry: ContractClient, owner: Keypair, submitter: Keypair) -> None:
    """Another account submits, so the owner signs an authorization in the form that the SDK prefers."""
    arguments = [scval.to_address(owner.public_key), scval.to_string(AGENT), scval.to_int64(700)]
    call = registry.invoke("update_agent_price", arguments, source=submitter.public_key, signer=submitter)
    call.sign_auth_entries(owner)
    call.sign_and_submit()


def main(rpc_url: str, contract: str, usdc_issuer: str) -> None:
    server = SorobanServer(rpc_url)
    registry = ContractClient(contract, rpc_url, server.get_network().passphrase)
    first_ledger = server.get_latest_ledger().sequence
    owner, submitter = Keypair.random(), Keypair.random()

    fund(server, owner)
    fund(server, submitter)
    trust(server, owner, Asset("USDC", usdc_issuer))
    fund(server, owner)
    register(registry, owner)
    reprice(registry, owner, submitter)

    best = registry.invoke("get_best_agent", [scval.to_string("math")], parse_result_xdr_fn=scval.to_native).result()
    about_agent = EventFilter(
        event_type=EventFilterType.CONTRACT,
        contract_ids=[contract],
        topics=[["*", scval.to_string(AGENT).to_xdr()]],
    )
    events = server.get_events(start_ledger=first_ledger, filters=[about_agent]).events
    seen = [f"{scval.to_native(e.topic[0])} {scval.to_native(e.value)['agent']['price_micro']}" for e in events]
    json.dump({"owner": owner.public_key, "best": best["id"], "events": seen}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
