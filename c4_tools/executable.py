"""The command line that runs `c4` in another process."""

from c4_bringup.interpreter import module_command

C4 = module_command("c4_tools")
