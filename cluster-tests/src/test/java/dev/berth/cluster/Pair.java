package dev.berth.cluster;

import com.google.common.base.Suppliers;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What one replica of the shipped Deployment runs: a kube-scheduler and its Berth. */
record Pair(KubeScheduler scheduler, Berth berth) {
  private static final String DIRECT = "--direct-binding";

  /** How a pair differs from what is shipped. */
  record Options(
      String policy,
      UnaryOperator<String> schedulerEdit,
      UnaryOperator<List<String>> argumentsEdit) {
    static Options shipped() {
      return new Options(
          Disk.shipped("policy.yaml"), UnaryOperator.identity(), UnaryOperator.identity());
    }

    Options withPolicy(String text) {
      return new Options(text, schedulerEdit, argumentsEdit);
    }

    /** Replaces a piece of the scheduler's configuration. */
    Options withScheduler(String old, String replacement) {
      return new Options(
          policy, text -> Disk.edit(schedulerEdit.apply(text), old, replacement), argumentsEdit);
    }

    /** Gives Berth a {@code --flag=value}, in place of any other value. */
    Options withBerthArgument(String argument) {
      String flag = argument.substring(0, argument.indexOf('=') + 1);
      return editing(
          all -> Stream.concat(all.filter(each -> !each.startsWith(flag)), Stream.of(argument)));
    }

    /** Without direct binding, every pod goes through the verbs filter and bind. */
    Options withDirectBinding(boolean direct) {
      return editing(
          all ->
              Stream.concat(
                  all.filter(each -> !each.equals(DIRECT)),
                  Stream.of(DIRECT).filter(each -> direct)));
    }

    private Options editing(UnaryOperator<Stream<String>> edit) {
      return new Options(
          policy, schedulerEdit, all -> edit.apply(argumentsEdit.apply(all).stream()).toList());
    }
  }

  /** Starts the only pair, and returns when it leads and is ready. */
  static Pair startAlone(Options options) {
    return start(options, true, UnaryOperator.identity());
  }

  /**
   * Starts a leader and a standby. Berth knows its own scheduler by host name, which is the same
   * for both here, so each is told which holder of the Lease is its own.
   */
  static List<Pair> startLeaderAndStandby(Options options) {
    Supplier<String> first =
        Suppliers.memoize(() -> Pattern.quote(ControlPlane.shared().leaseHolder()));
    Pair leader =
        start(options, true, own -> own.withBerthArgument("--lease-holder=" + first.get()));
    Pair standby =
        start(
            options,
            false,
            own -> own.withBerthArgument("--lease-holder=(?!" + first.get() + ").+"));
    return List.of(leader, standby);
  }

  private static Pair start(
      Options options, boolean leads, UnaryOperator<Options> onceLeaseIsHeld) {
    Path directory = Disk.newDirectory("pair");
    int port = Loopback.freePort();
    KubeScheduler scheduler = new KubeScheduler(directory, port, options.schedulerEdit());
    if (leads) {
      scheduler.awaitLeading();
    }
    Berth berth =
        new Berth(
            directory, port, options.policy(), onceLeaseIsHeld.apply(options).argumentsEdit());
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
