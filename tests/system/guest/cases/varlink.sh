# shellcheck shell=bash
# A client that shares no code with the project: ../varlink_client.go.

client() {
    as alice varlink-client unix:/run/execgroupd/control "$@"
}

test_introspection_parses() {
    mentions '^io.execgroup.Submit$' client
    mentions '^org.varlink.service.GetInfo$' client
}

test_submit_and_await() {
    local waiter
    client io.execgroup.Await '{}' >/tmp/case/outcome &
    waiter=$!
    eventually has_client
    prints 1 jq .first <(client io.execgroup.Submit '{"job": {"argv": ["gate", "a"]}}')
    gate_reached a
    gate_open a
    prints succeeded jq -r .job.state <(client io.execgroup.Wait '{"select": {"ids": "1"}}')
    [[ ! -s /tmp/case/outcome ]]
    admin shutdown
    wait "$waiter"
    prints true jq .outcome.clean /tmp/case/outcome
}

test_errors_have_their_names() {
    exits 1 client io.execgroup.Show '{"id": 9}' 2>/tmp/case/error
    grep -x io.execgroup.NoSuchJob /tmp/case/error
}
