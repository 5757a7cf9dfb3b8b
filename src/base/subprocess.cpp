#include "base/subprocess.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "base/error.h"
#include "base/text.h"

namespace warpglass {
namespace {

std::vector<char*> as_c_list(const std::vector<std::string>& texts) {
  std::vector<char*> list(texts.size() + 1);
  for (size_t index = 0; index < texts.size(); ++index) list[index] = const_cast<char*>(texts[index].c_str());
  return list;
}

std::vector<std::string> environment_of(const Invocation& invocation) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!invocation.variables.contains({*entry, std::strcspn(*entry, "=")})) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : invocation.variables) {
    if (value) entries.push_back(name + '=' + *value);
  }
  return entries;
}

[[noreturn]] void fail_to_start(const Invocation& invocation, int error) {
  throw InputError("cannot run '{}': {}", printable(invocation.words[0]), std::strerror(error));
}

}  // namespace

pid_t start_process(const Invocation& invocation) {
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  for (const auto& [stream, file] :
       {std::pair(STDOUT_FILENO, invocation.output), {STDERR_FILENO, invocation.messages}}) {
    if (!file.empty()) posix_spawn_file_actions_addopen(&streams, stream, file.c_str(), O_WRONLY | O_CREAT, 0600);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);  // to the initial mask, which is empty
  pid_t process = 0;
  const int error = posix_spawnp(&process, invocation.words.at(0).c_str(), &streams, &attributes,
                                 as_c_list(invocation.words).data(), as_c_list(environment_of(invocation)).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&streams);
  if (error == 0) return process;
  if (error != ENOEXEC) fail_to_start(invocation, error);
  Invocation script = invocation;  // with no "#!" line, which is the shell's to run
  script.words.insert(script.words.begin(), {"/bin/sh", "-c", "exec \"$@\"", "sh"});
  return start_process(script);
}

int wait_for_process(pid_t process) {
  int status = 0;  // stays so in a process that reaps its children elsewhere
  while (waitpid(process, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

void become_process(const Invocation& invocation) {
  execvpe(invocation.words.at(0).c_str(), as_c_list(invocation.words).data(),
          as_c_list(environment_of(invocation)).data());
  fail_to_start(invocation, errno);
}

bool run_to_files(std::vector<std::string> command, const Path& output, const Path& messages) {
  // The caller may be a captured process, whose hooks must not follow into the tool.
  const Invocation tool = {
      std::move(command), {{"LD_PRELOAD", std::nullopt}, {"LD_AUDIT", std::nullopt}}, output, messages};
  return wait_for_process(start_process(tool)) == 0;
}

}  // namespace warpglass
