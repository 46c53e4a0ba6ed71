// A C++ program that calls a function of each public header.
#include <execgroup/chooser.h>
#include <execgroup/executor.h>
#include <execgroup/group.h>
#include <execgroup/promise.h>

#include <cstdio>
#include <memory>

static int twice(void *argument, void **value)
{
    *static_cast<int *>(argument) *= 2;
    *value = argument;
    return 0;
}

int main()
{
    eg_group_options options{};
    eg_group *group;
    eg_promise *promise;
    int number = 21;

    options.size = 2;
    options.chooser_factory = eg_chooser_key_hash;
    if (eg_group_new(&options, &group) != 0)
        return 1;
    std::unique_ptr<eg_group, decltype(&eg_group_free)> owner(group, eg_group_free);
    if (eg_executor_submit(eg_group_child(group, 1), twice, &number, &promise) != 0 ||
        eg_promise_await_for(promise, 60 * EG_SECOND) != 0)
        return 1;
    std::printf("%d\n", *static_cast<int *>(eg_promise_value(promise)));
    eg_promise_unref(promise);
}
