package dev.berth.benchmarks;

import static java.util.stream.Collectors.joining;

import com.google.errorprone.annotations.FormatMethod;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** The program behind {@code benchmarks/ratios}. */
public final class Ratios {
  private static final String PLAIN = "plain";
  private static final String ROW = "%-26s %10s %8s %24s %24s%n";

  private final List<Ratio> known;
  private final Function<Side, Side.Time> measure;
  private final Map<Side, Side.Time> times = new HashMap<>();

  Ratios(List<Ratio> known, Function<Side, Side.Time> measure) {
    this.known = known;
    this.measure = measure;
  }

  public static void main(String[] args) {
    System.exit(new Ratios(Ratio.ALL, Side::measure).run(List.of(args), System.out, System.err));
  }

  /** Returns the exit status. */
  int run(List<String> args, PrintStream out, PrintStream err) {
    List<String> choices = new ArrayList<>(known.stream().map(Ratio::name).toList());
    choices.add(PLAIN);
    String usage = "usage: benchmarks/ratios [--json] [" + String.join(" | ", choices) + "]...";
    if (args.contains("--help") || args.contains("-h")) {
      out.println(usage);
      return 0;
    }
    List<String> names = args.stream().filter(arg -> !arg.equals("--json")).toList();
    for (String name : names) {
      if (!choices.contains(name)) {
        err.println("ratios: \"" + name + "\" is not known; " + usage);
        return 2;
      }
    }
    List<String> wanted = names.isEmpty() ? choices : names;
    List<Ratio> ratios =
        known.stream()
            .filter(ratio -> wanted.contains(ratio.name()) && measurable(ratio, err))
            .toList();
    boolean plain = wanted.contains(PLAIN);
    out.print(args.contains("--json") ? json(ratios, plain) : table(ratios, plain));
    return 0;
  }

  private static boolean measurable(Ratio ratio, PrintStream err) {
    Optional<String> obstacle = ratio.obstacle().get();
    obstacle.ifPresent(why -> err.println("ratios: " + ratio.name() + " is left out: " + why));
    return obstacle.isEmpty();
  }

  private String json(List<Ratio> ratios, boolean plain) {
    List<String> members = new ArrayList<>();
    ratios.forEach(ratio -> members.add(format("\"%s\": %.2f", ratio.name(), value(ratio))));
    if (plain) {
      members.add(format("\"plainNanos\": %.0f", time(Ratio.PLAIN).nanos()));
    }
    return members.stream().collect(joining(", ", "{", "}" + System.lineSeparator()));
  }

  private String table(List<Ratio> ratios, boolean plain) {
    StringBuilder text = new StringBuilder();
    if (!ratios.isEmpty()) {
      text.append(format(ROW, "ratio", "value", "target", "over (ns)", "under (ns)"));
    }
    for (Ratio ratio : ratios) {
      String value = format("%,.2f", value(ratio));
      text.append(
          format(
              ROW, ratio.name(), value, ratio.target(), nanos(ratio.over()), nanos(ratio.under())));
    }
    if (plain) {
      text.append(format("plain: %s ns a placement and release%n", nanos(Ratio.PLAIN)));
    }
    return text.toString();
  }

  private double value(Ratio ratio) {
    return time(ratio.over()).nanos() / time(ratio.under()).nanos();
  }

  private String nanos(Side side) {
    return format("%,.0f +- %,.0f", time(side).nanos(), time(side).error());
  }

  private Side.Time time(Side side) {
    return times.computeIfAbsent(side, measure);
  }

  @FormatMethod
  private static String format(String pattern, Object... values) {
    return String.format(Locale.ROOT, pattern, values);
  }
}
