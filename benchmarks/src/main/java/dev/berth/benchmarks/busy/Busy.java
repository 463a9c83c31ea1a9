package dev.berth.benchmarks.busy;

import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The program behind {@code benchmarks/busy}. */
public final class Busy {
  static final List<String> CASES =
      List.of(
          "first-dispatch",
          "ends",
          "arrives",
          "relabel",
          "status",
          "demand",
          "estimates",
          "lone",
          "preempt",
          "bystander",
          "gang");

  private static final int SHARED_EVENTS = 500;
  private static final long NANOS_A_CASE = Duration.ofSeconds(8).toNanos();

  private final BusyOptions options;
  private @Nullable SharedCases shared;

  Busy(BusyOptions options) {
    this.options = options;
  }

  public static void main(String[] args) {
    List<String> names = args.length == 0 ? CASES : List.of(args);
    for (String name : names) {
      if (!CASES.contains(name)) {
        System.err.println(
            "busy: \""
                + name
                + "\" is not known; usage: benchmarks/busy ["
                + String.join(" | ", CASES)
                + "]...");
        System.exit(2);
      }
    }
    Busy busy = new Busy(BusyOptions.fromProperties());
    System.out.printf("%-16s %8s %12s %12s %12s%n", "case", "events", "mean (ms)", "median", "p99");
    names.stream()
        .distinct()
        .sorted(Comparator.comparingInt(CASES::indexOf))
        .forEach(name -> System.out.println(busy.measure(name).row(name)));
  }

  /**
   * The cases with a backlog run one after another on one cluster, without a warm-up, as after a
   * restart.
   */
  private Timings measure(String name) {
    Consumer<Timings> step = stepOf(name);
    if (shared != null) {
      return repeat(step, name.equals("first-dispatch") ? 1 : SHARED_EVENTS, NANOS_A_CASE);
    }
    repeat(step, Integer.MAX_VALUE, NANOS_A_CASE / 2);
    return repeat(step, Integer.MAX_VALUE, NANOS_A_CASE);
  }

  Consumer<Timings> stepOf(String name) {
    return switch (name) {
      case "first-dispatch" -> {
        shared = new SharedCases(options);
        yield shared::firstDispatch;
      }
      case "ends" -> settled()::ends;
      case "arrives" -> settled()::arrives;
      case "relabel" -> settled()::relabel;
      case "status" -> settled()::status;
      case "demand" -> settled()::demand;
      case "estimates" -> settled()::estimates;
      case "lone" -> unshared().lone();
      case "bystander" -> unshared().bystander();
      default -> unshared().evicting(name.equals("gang"));
    };
  }

  private SharedCases settled() {
    shared = shared == null ? new SharedCases(options) : shared;
    shared.host.settle();
    return shared;
  }

  private UnsharedCases unshared() {
    shared = null;
    return new UnsharedCases(options);
  }

  private static Timings repeat(Consumer<Timings> step, int most, long nanos) {
    Timings timings = new Timings();
    long end = Timings.cpuNanos() + nanos;
    do {
      step.accept(timings);
    } while (timings.events() < most && Timings.cpuNanos() < end);
    return timings;
  }
}
