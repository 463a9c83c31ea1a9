package dev.berth.cluster;

import com.google.common.base.Suppliers;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/** What one replica of the shipped Deployment runs: a kube-scheduler and its Berth. */
record Pair(KubeScheduler scheduler, Berth berth) {
  /** How a pair differs from what is shipped. */
  record Options(String policy, UnaryOperator<String> schedulerEdit, List<String> berthArguments) {
    static Options shipped() {
      return new Options(Disk.shipped("policy.yaml"), UnaryOperator.identity(), List.of());
    }

    Options withPolicy(String text) {
      return new Options(text, schedulerEdit, berthArguments);
    }

    /** Replaces a piece of the scheduler's configuration. */
    Options withScheduler(String old, String replacement) {
      return new Options(
          policy, text -> Disk.edit(schedulerEdit.apply(text), old, replacement), berthArguments);
    }

    Options withBerthArguments(String... arguments) {
      return new Options(policy, schedulerEdit, List.of(arguments));
    }
  }

  /** Starts the only pair, and returns when it leads and is ready. */
  static Pair startAlone(Options options) {
    return start(options, true, List::of);
  }

  /**
   * Starts a leader and a standby. Berth knows its own scheduler by host name, which is the same
   * for both here, so each is told which holder of the Lease is its own.
   */
  static List<Pair> startLeaderAndStandby(Options options) {
    Supplier<String> first =
        Suppliers.memoize(() -> Pattern.quote(ControlPlane.shared().leaseHolder()));
    Pair leader = start(options, true, () -> List.of("--lease-holder=" + first.get()));
    Pair standby = start(options, false, () -> List.of("--lease-holder=(?!" + first.get() + ").+"));
    return List.of(leader, standby);
  }

  private static Pair start(Options options, boolean leads, Supplier<List<String>> leaseArguments) {
    Path directory = Disk.newDirectory("pair");
    int port = Loopback.freePort();
    KubeScheduler scheduler = new KubeScheduler(directory, port, options.schedulerEdit());
    if (leads) {
      scheduler.awaitLeading();
    }
    List<String> arguments = new ArrayList<>(options.berthArguments());
    arguments.addAll(leaseArguments.get());
    Berth berth = new Berth(directory, port, options.policy(), arguments);
    berth.awaitReady();
    return new Pair(scheduler, berth);
  }

  /** Ends both with SIGKILL. */
  void kill() {
    scheduler.kill();
    berth.kill();
  }

  /** The lines in which either reports that RBAC refused it something. */
  List<String> refusals() {
    return (scheduler.log() + berth.log())
        .lines()
        .filter(line -> line.contains("is forbidden: User"))
        .toList();
  }
}
