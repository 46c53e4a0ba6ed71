# shellcheck shell=bash
# Tab, pressed in the real shells on a terminal.

# completes TYPED RESULT
completes() {
    terminal send-keys C-u "execctl $1" Tab
    eventually mentions "execctl $2 *\$" terminal capture-pane -p
}

# check_shell COMMAND, which shows a prompt with "testbed" in it.
check_shell() {
    admin group add rendering --children 1
    seq 100 | ctl submit --each - true
    ctl wait 1-100
    touch /tmp/case/some-file
    on_terminal "$1" testbed
    completes 'shutd' 'shutdown'
    completes 'group rem' 'group remove'
    completes 'pause rend' 'pause rendering'
    completes 'submit --group=rend' 'submit --group=rendering'
    completes 'submit --retry-d' 'submit --retry-delay'
    completes 'logs 10' 'logs 100'
    completes 'submit cat /tmp/case/some' 'submit cat /tmp/case/some-file'
}

test_bash() {
    check_shell 'bash --login'
}

test_zsh() {
    as alice tee .zshrc <<<'autoload -U compinit && compinit'
    check_shell zsh
}

test_fish() {
    check_shell "fish --private --init-command 'set fish_autosuggestion_enabled 0'"
}
