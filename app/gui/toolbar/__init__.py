"""The pickers, buttons and menus of the main window that open dialogs."""
