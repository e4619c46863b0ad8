// Stands in for PowerShell under Wine, whose own prints nothing. It answers the queries that Claude Auto makes, and so
// says nothing of whether the real one would. With POWERSHELL_BLOCKED set it fails, as under a policy.
#include <windows.h>
#include <stdio.h>
#include <tlhelp32.h>
#include <wchar.h>
#include <winternl.h>

static void print_processes(DWORD only) {
  HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
  PROCESSENTRY32W entry = {.dwSize = sizeof entry};
  for (BOOL found = Process32FirstW(snapshot, &entry); found; found = Process32NextW(snapshot, &entry)) {
    if (only && entry.th32ProcessID != only) continue;
    FILETIME created, ended, kernel, user;
    HANDLE process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, entry.th32ProcessID);
    if (!process || !GetProcessTimes(process, &created, &ended, &kernel, &user)) continue;
    ULONGLONG start = (ULONGLONG)created.dwHighDateTime << 32 | created.dwLowDateTime;
    printf("%lu %lu %llu\n", entry.th32ProcessID, entry.th32ParentProcessID, start);
  }
}

static void print_json_text(HANDLE process, UNICODE_STRING text) {
  static wchar_t copy[32768];
  if (!ReadProcessMemory(process, text.Buffer, copy, text.Length, NULL)) exit(1);
  putchar('"');
  for (int at = 0; at < text.Length / 2; at++) printf("\\u%04x", copy[at]);
  putchar('"');
}

static void print_command_line(DWORD pid) {
  HANDLE process = OpenProcess(PROCESS_QUERY_INFORMATION | PROCESS_VM_READ, FALSE, pid);
  PROCESS_BASIC_INFORMATION basics;
  PEB block;
  RTL_USER_PROCESS_PARAMETERS parameters;
  if (NtQueryInformationProcess(process, ProcessBasicInformation, &basics, sizeof basics, NULL) ||
      !ReadProcessMemory(process, basics.PebBaseAddress, &block, sizeof block, NULL) ||
      !ReadProcessMemory(process, block.ProcessParameters, &parameters, sizeof parameters, NULL))
    return;
  printf("{\"ExecutablePath\":");
  print_json_text(process, parameters.ImagePathName);
  printf(",\"CommandLine\":");
  print_json_text(process, parameters.CommandLine);
  printf("}\n");
}

int wmain(int count, wchar_t **args) {
  const wchar_t *script = args[count - 1], *filter = wcsstr(script, L"ProcessId=");
  DWORD pid = filter ? wcstoul(wcschr(filter, L'=') + 1, NULL, 10) : 0;
  if (_wgetenv(L"POWERSHELL_BLOCKED")) return 1;
  // The one encoded script is keepAwake's, which lasts as long as its input.
  if (count > 2 && wcscmp(args[count - 2], L"-EncodedCommand") == 0)
    while (getchar() != EOF) {}
  else if (wcsstr(script, L"CreationDate"))
    print_processes(pid);
  else if (wcsstr(script, L"CommandLine"))
    print_command_line(pid);
  return 0;
}
