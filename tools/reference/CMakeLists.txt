vcost_program(vcost_reference FOLDERS . LINK vcost::builtin vcost::commands)
