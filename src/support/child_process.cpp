#include "support/child_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <sstream>

#include "support/error.h"

namespace wavestep {
namespace {

// Wavestep has threads, so the functions that run after fork() make only system calls.

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

void send_number(int socket, int number) { send(socket, &number, sizeof number, MSG_NOSIGNAL); }

bool receive_number(int socket, int& number) {
  return TEMP_FAILURE_RETRY(recv(socket, &number, sizeof number, 0)) == sizeof number;
}

[[noreturn]] void become_program(const ChildOptions& options, char** argv, char** envp,
                                 int socket) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (options.own_process_group) setpgid(0, 0);
  if (options.fixed_addresses) personality(personality(~0UL) | ADDR_NO_RANDOMIZE);
  send_number(socket, getpid());
  int go = 0;
  if (!receive_number(socket, go)) _exit(127);

  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  execve(options.path.c_str(), argv, envp);

  const char* const reason = strerrordesc_np(errno);
  for (const char* part : {options.path.c_str(), ": ", reason, ".\n"}) {
    if (write(STDERR_FILENO, part, std::strlen(part)) < 0) break;
  }
  _exit(127);
}

void kill_children() {
  const UniqueFd list(open("/proc/thread-self/children", O_RDONLY));
  pid_t child = 0;
  for (char digit = 0; read(list.get(), &digit, 1) == 1;) {
    if (digit != ' ') {
      child = child * 10 + (digit - '0');
    } else if (child > 0) {
      kill(std::exchange(child, 0), SIGKILL);
    }
  }
}

[[noreturn]] void keep(pid_t program, int socket, bool relays_interrupts) {
  // Another group lets the keeper survive a kill of Wavestep's whole group.
  if (relays_interrupts) setpgid(program, program);
  setpgid(0, relays_interrupts ? program : 0);
  const pid_t owner = getppid();
  prctl(PR_SET_NAME, "keeper");
  dup2(socket, 0);
  close_range(1, ~0U, 0);

  sigset_t heard;
  sigemptyset(&heard);
  sigaddset(&heard, SIGCHLD);
  if (relays_interrupts) sigaddset(&heard, SIGINT);
  const int signals = signalfd(-1, &heard, 0);
  std::array<pollfd, 2> watched{
      {{.fd = 0, .events = POLLRDHUP}, {.fd = signals, .events = POLLIN}}};
  while (poll(watched.data(), watched.size(), -1) < 0 || watched[0].revents == 0) {
    signalfd_siginfo signal{};
    if (watched[1].revents == 0 || read(signals, &signal, sizeof signal) < 0) continue;
    if (signal.ssi_signo == SIGINT && signal.ssi_code == SI_KERNEL && getppid() == owner) {
      kill(owner, SIGINT);
    }
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended == program) send_number(0, status);
    }
  }
  // Each death hands its orphans to the keeper, so this works down the tree.
  do {
    kill_children();
  } while (wait(nullptr) > 0);
  _exit(0);
}

}  // namespace

Environment current_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (const char* equals = std::strchr(*entry, '=')) {
      environment.emplace(std::string(*entry, equals - *entry), equals + 1);
    }
  }
  return environment;
}

std::string find_executable(const std::string& name) {
  struct stat status{};
  if (name.find('/') == std::string::npos) {
    const char* search_path = std::getenv("PATH");
    std::istringstream folders(search_path != nullptr ? search_path : "");
    for (std::string folder; std::getline(folders, folder, ':');) {
      std::string path = strfmt("{}/{}", folder.empty() ? "." : folder, name);
      if (stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
          access(path.c_str(), X_OK) == 0) {
        return path;
      }
    }
  }
  if (stat(name.c_str(), &status) != 0) fail_with_errno(name);
  if (!S_ISREG(status.st_mode) || access(name.c_str(), X_OK) != 0) {
    fail("{}: not an executable file.", name);
  }
  return name;
}

ChildProcess::ChildProcess(const ChildOptions& options) {
  std::vector<std::string> variables;
  variables.reserve(options.environment.size());
  for (const auto& [name, value] : options.environment) {
    variables.push_back(strfmt("{}={}", name, value));
  }
  std::vector<char*> argv = c_strings(options.arguments);
  std::vector<char*> envp = c_strings(variables);

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    fail_with_errno("socketpair");
  }
  keeper_socket_.reset(ends[0]);
  UniqueFd far_end(ends[1]);

  keeper_ = fork();
  if (keeper_ < 0) fail_with_errno("fork");
  if (keeper_ == 0) {
    keeper_socket_.reset();
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, nullptr);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    const pid_t program = _Fork();
    if (program < 0) _exit(1);
    if (program == 0) become_program(options, argv.data(), envp.data(), far_end.get());
    keep(program, far_end.get(), options.relays_interrupts);
  }

  far_end.reset();
  if (!receive_number(keeper_socket_.get(), pid_)) fail("Cannot start {}.", options.path);
  if (options.before_start) options.before_start(pid_);
  send_number(keeper_socket_.get(), 0);
}

ChildProcess::~ChildProcess() {
  kill_all();
  TEMP_FAILURE_RETRY(waitpid(keeper_, nullptr, 0));
}

void ChildProcess::kill_all() { shutdown(keeper_socket_.get(), SHUT_RDWR); }

bool ChildProcess::has_keeper() const { return kill(keeper_, 0) == 0; }

bool ChildProcess::has_ended(bool blocks) const {
  pollfd status{.fd = keeper_socket_.get(), .events = POLLIN};
  return TEMP_FAILURE_RETRY(poll(&status, 1, blocks ? -1 : 0)) > 0;
}

int ChildProcess::wait() {
  int status = 0;
  // A keeper that was killed took the program with it.
  return receive_number(keeper_socket_.get(), status) ? status : SIGKILL;
}

}  // namespace wavestep
