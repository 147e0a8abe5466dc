# shellcheck shell=bash
# Completes wavestep's command line. Options are taken from its --help.

_wavestep() {
  local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]} choices=
  # Bash makes three words of --option=value.
  if [[ $word == = ]]; then
    word=
  elif [[ $option == = ]]; then
    option=${COMP_WORDS[COMP_CWORD - 2]}
  fi

  case $option in
    --gpu) choices='auto virtual hardware' ;;
    --backend) choices='direct dbgapi' ;;
    --arch) choices='gfx90a gfx942 gfx1100' ;;
    --format) choices='text sarif' ;;
    --only) choices='out-of-bounds use-after-free uninitialized race barrier hang stack-overflow' ;;
    -i) choices=mi ;;
    *)
      if [[ $word == -* ]]; then
        choices=$("$1" --help | grep -oP '(?<= )--?[a-z][a-z-]*')
      elif ((COMP_CWORD == 1)) && [[ $word ]]; then
        choices='run check dap doctor'
      fi
      ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _wavestep wavestep
