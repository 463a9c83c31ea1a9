package dev.berth.simulator.internal.report;

import dev.berth.formats.internal.page.Markup;
import dev.berth.formats.internal.text.Unit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.IntStream;

/** One line of percentages for each policy, with values at even steps along the x axis. */
public final class LineChart {
  private static final int WIDTH = 580;
  private static final int HEIGHT = 250;
  private static final int LEFT = 46;
  private static final int RIGHT = WIDTH - 18;
  private static final int TOP = 8;
  private static final int BOTTOM = HEIGHT - 22;

  private static final int WAIT_STEPS = 200;
  private static final Map<Integer, String> WAIT_TICKS =
      new TreeMap<>(
          Map.of(
              1,
              "1 s",
              10,
              "10 s",
              Unit.MINUTE,
              "1 min",
              10 * Unit.MINUTE,
              "10 min",
              Unit.HOUR,
              "1 h",
              6 * Unit.HOUR,
              "6 h",
              Unit.DAY,
              "1 d",
              7 * Unit.DAY,
              "7 d",
              30 * Unit.DAY,
              "30 d",
              365 * Unit.DAY,
              "365 d"));

  private record Tick(double at, String label) {}

  private record Axis(double left, double right, List<Tick> ticks) {
    static Axis even(double left, double right, String suffix) {
      double across = tick(right - left, 8);
      List<Tick> ticks = new ArrayList<>();
      for (int i = (int) Math.ceil(left / across); i * across <= right; i++) {
        ticks.add(new Tick(i * across, Markup.number(i * across) + suffix));
      }
      return new Axis(left, right, ticks);
    }
  }

  private final double first;
  private final double step;
  private final Axis axis;
  private final boolean fromZero;
  private final List<List<Double>> lines;

  private LineChart(
      double first, double step, Axis axis, boolean fromZero, List<List<Double>> lines) {
    this.first = first;
    this.step = step;
    this.axis = axis;
    this.fromZero = fromZero;
    this.lines = lines;
  }

  /** Each curve gives a percentage for a wait in seconds. The x axis is logarithmic. */
  public static LineChart overWaits(double longest, List<DoubleUnaryOperator> curves) {
    double right = StrictMath.log(Math.max(Unit.MINUTE, longest));
    double step = right / WAIT_STEPS;
    List<Tick> ticks =
        WAIT_TICKS.entrySet().stream()
            .map(tick -> new Tick(StrictMath.log(tick.getKey()), tick.getValue()))
            .filter(tick -> tick.at() <= right)
            .toList();
    List<List<Double>> lines =
        curves.stream()
            .map(
                curve ->
                    IntStream.rangeClosed(0, WAIT_STEPS)
                        .mapToObj(i -> curve.applyAsDouble(StrictMath.exp(i * step)))
                        .toList())
            .toList();
    return new LineChart(0, step, new Axis(0, right, ticks), false, lines);
  }

  /** Each value is the mean of so many seconds. */
  public static LineChart overTime(double seconds, List<List<Double>> lines) {
    double span = seconds * lines.get(0).size();
    if (span > 5 * Unit.DAY) {
      return inSteps(seconds / Unit.DAY, " d", lines);
    }
    if (span > 3 * Unit.HOUR) {
      return inSteps(seconds / Unit.HOUR, " h", lines);
    }
    return span > 3 * Unit.MINUTE
        ? inSteps(seconds / Unit.MINUTE, " min", lines)
        : inSteps(seconds, " s", lines);
  }

  /** The values stand at each whole percent from the first. The y axis fits them closely. */
  public static LineChart overPercent(int first, List<List<Double>> lines) {
    return new LineChart(
        first, 1, Axis.even(first, first + lines.get(0).size() - 1, "%"), false, lines);
  }

  private static LineChart inSteps(double step, String suffix, List<List<Double>> lines) {
    return new LineChart(
        step / 2, step, Axis.even(0, step * lines.get(0).size(), suffix), true, lines);
  }

  void draw(Markup svg, String title, List<String> names) {
    var values = lines.stream().flatMap(List::stream).mapToDouble(v -> v).summaryStatistics();
    // A line that is flat at 100 must not make the axis run past it.
    double least = fromZero ? 0 : Math.min(99, values.getMin());
    double tick = tick(Math.max(1, values.getMax() - least), 5);
    double low = Math.floor(least / tick) * tick;
    int ticks = Math.max(1, (int) Math.ceil((values.getMax() - low) / tick - 1e-9));
    svg.add(
        "<svg class=\"chart\" viewBox=\"0 0 {} {}\" role=\"img\" aria-label=\"{}\">",
        WIDTH,
        HEIGHT,
        title);
    for (int i = 0; i <= ticks; i++) {
      double y = y((double) i / ticks);
      svg.add("<line x1=\"{}\" x2=\"{}\" y1=\"{}\" y2=\"{}\"/>", LEFT, RIGHT, y, y);
      svg.add(
          "<text x=\"{}\" y=\"{}\" text-anchor=\"end\">{}%</text>",
          LEFT - 6, y + 4, low + i * tick);
    }
    for (Tick mark : axis.ticks()) {
      svg.add(
          "<text x=\"{}\" y=\"{}\" text-anchor=\"middle\">{}</text>",
          x(mark.at()),
          BOTTOM + 16,
          mark.label());
    }
    for (int line = 0; line < lines.size(); line++) {
      svg.add("<polyline class=\"{}\" points=\"", Page.colour(line));
      List<Double> points = lines.get(line);
      for (int i = 0; i < points.size(); i++) {
        svg.add("{},{} ", x(first + i * step), y((points.get(i) - low) / (ticks * tick)));
      }
      svg.add("\"><title>{}</title></polyline>\n", names.get(line));
    }
    svg.add("</svg>");
  }

  private double x(double value) {
    return LEFT + (value - axis.left()) / (axis.right() - axis.left()) * (RIGHT - LEFT);
  }

  private static double y(double fraction) {
    return BOTTOM - fraction * (BOTTOM - TOP);
  }

  /** The smallest round step that covers a range in at most so many. */
  private static double tick(double range, int most) {
    double least = range / most * (1 - 1e-9);
    double power = StrictMath.pow(10, Math.floor(StrictMath.log10(least)));
    for (int factor : new int[] {1, 2, 5}) {
      if (factor * power >= least) {
        return factor * power;
      }
    }
    return 10 * power;
  }
}
