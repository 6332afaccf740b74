import type { Channel } from './channel';
import { chat } from './chat';
import { email } from './email';
import { slack } from './slack';
import { workflow } from './workflow';

export const CHANNELS: Record<string, Channel> = { email, slack, chat, workflow };
