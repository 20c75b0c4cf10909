-- Telegram's rows move to the tables that all messengers share. A button's digest means the same at any of them.
INSERT INTO chat_accounts SELECT 'telegram', CAST(id AS TEXT), user_id, label FROM telegram_accounts;
INSERT INTO chat_seen SELECT 'telegram', digest, at FROM telegram_seen;
INSERT INTO chat_held (id, channel, address, session_id, message, at)
  SELECT id, 'telegram', address, session_id, message, at FROM telegram_held;
INSERT INTO chat_commands SELECT id, 'telegram', address, name FROM telegram_commands;
ALTER TABLE telegram_buttons RENAME TO chat_buttons;
DROP TABLE telegram_accounts;
DROP TABLE telegram_seen;
DROP TABLE telegram_held;
DROP TABLE telegram_commands;
