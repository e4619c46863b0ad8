import { spawn, type ChildProcess } from 'node:child_process';
import path from 'node:path';
import { MINUTE } from '../../core/time/durations';
import type { Environment } from '../environment';
import { namesIn, readText } from '../files';
import { askSystem, powerShell, windowsProgram } from './programs';

const BATTERY_CHECK_EVERY = 10 * MINUTE;

/** Each of these holds off sleep until its standard input closes, so it lets go even if the host is killed. */
export function keepAwakeCommand(platform: string): [string, string[]] {
  if (platform === 'darwin') return ['caffeinate', ['-i', 'cat']];
  if (platform !== 'win32')
    return ['systemd-inhibit', ['--what=idle:sleep', '--who=Claude Auto', '--why=Claude has work pending', 'cat']];
  const script = [
    // A policy may forbid Add-Type, and the failure must show.
    `$ErrorActionPreference = 'Stop'`,
    `$power = Add-Type -PassThru -Name Power -MemberDefinition '[DllImport("kernel32.dll")] public static extern uint SetThreadExecutionState(uint flags);'`,
    // ES_CONTINUOUS | ES_SYSTEM_REQUIRED
    '$power::SetThreadExecutionState(2147483649)',
    '[Console]::In.ReadToEnd()',
  ].join('; ');
  return [
    windowsProgram('powershell.exe'),
    ['-NoProfile', '-EncodedCommand', Buffer.from(script, 'utf16le').toString('base64')],
  ];
}

export class KeepAwake {
  private inhibitor?: ChildProcess;
  private failed = false;
  private batteryCheckedAt = -Infinity;
  private saidBattery = false;

  constructor(
    private readonly env: Record<string, string>,
    private readonly warn: (problem: string) => void,
    private readonly onBattery: () => Promise<boolean> = isOnBattery,
  ) {}

  set(wanted: boolean): void {
    if (wanted && !this.inhibitor && !this.failed) this.hold();
    if (wanted) return void this.checkBattery();
    this.inhibitor?.stdin?.end();
    this.inhibitor = undefined;
  }

  /** The user may pull the plug at any time. */
  private async checkBattery(): Promise<void> {
    if (this.failed || this.saidBattery || performance.now() - this.batteryCheckedAt < BATTERY_CHECK_EVERY) return;
    this.batteryCheckedAt = performance.now();
    if (!(await this.onBattery())) return;
    this.saidBattery = true;
    this.warn(
      'This computer is on battery, and may sleep despite claudeAuto.keepAwake. Plug it in and leave the lid open.',
    );
  }

  private hold(): void {
    if (isWsl(this.env)) {
      this.failed = true;
      return this.warn(
        "claudeAuto.keepAwake cannot hold off sleep from inside WSL. Turn off sleep in Windows' power settings, and leave a WSL window open.",
      );
    }
    const [program, args] = keepAwakeCommand(process.platform);
    const inhibitor = (this.inhibitor = spawn(program, args, {
      env: this.env,
      stdio: ['pipe', 'ignore', 'ignore'],
      windowsHide: true,
    }));
    const lost = (why: string): void => {
      if (this.inhibitor !== inhibitor || this.failed) return;
      this.failed = true;
      this.warn(`claudeAuto.keepAwake cannot hold off sleep: ${program} ${why}.`);
    };
    inhibitor.stdin?.on('error', () => {});
    inhibitor.on('error', () => lost('was not found'));
    inhibitor.on('exit', (code) => lost(`exited with code ${code}`));
  }
}

/** Docker on Windows runs on WSL's kernel too, and can no more keep Windows awake. */
const isWsl = (env: Environment): boolean =>
  process.platform === 'linux' &&
  (env.WSL_DISTRO_NAME !== undefined || /microsoft/i.test(readText('/proc/sys/kernel/osrelease') ?? ''));

/** False also where the system does not say. */
async function isOnBattery(): Promise<boolean> {
  if (process.platform === 'linux') return hasDrainingBattery('/sys/class/power_supply');
  if (process.platform === 'darwin')
    return (await askSystem(['/usr/bin/pmset', ['-g', 'batt']]))?.includes("'Battery Power'") ?? false;
  // 1 is discharging, and 4 and 5 are low and critical.
  return /^[145]\s*$/m.test((await askSystem(powerShell('(Get-CimInstance Win32_Battery).BatteryStatus'))) ?? '');
}

/** A wireless mouse's battery is listed too, with the scope `Device`. */
export function hasDrainingBattery(supplies: string): boolean {
  return namesIn(supplies).some((name) => {
    const read = (fact: string): string | undefined => readText(path.join(supplies, name, fact))?.trim();
    return read('type') === 'Battery' && read('scope') !== 'Device' && read('status') === 'Discharging';
  });
}
