package dev.berth.kubernetes.internal.status;

import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.formats.internal.page.Markup;
import dev.berth.formats.internal.text.Unit;
import dev.berth.queue.QueueUsage;
import java.text.NumberFormat;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Draws each queue's use against its guarantee. */
final class QueueTable {
  static final String STYLE =
      """
      .queues th:first-child{width:22%}.queues td:nth-child(n+3){width:9%}
      .use{display:grid;grid-template-columns:1fr 1fr;gap:0 12px;align-items:center}
      .bar{display:flex;height:10px}.bar i{background:var(--c)}
      .own{--c:#2563c9}.borrowed{--c:#e8a33d}.unused{--c:#cfdaee}
      @media(max-width:700px){.use{grid-template-columns:1fr;margin-top:4px}
        .queues tr{grid-template-columns:1fr auto auto}.queues td:nth-child(n+3){width:auto}
        .queues th:first-child{width:auto}.queues td:nth-child(2){grid-area:2/1/3/-1}}
      """;

  private QueueTable() {}

  static void draw(Markup html, List<QueueLine> queues, JobFilter filter) {
    html.add(
        """
        <div class="legend"><span class="own">Used within the guarantee</span>
        <span class="unused">Guaranteed and unused</span><span class="borrowed">Borrowed</span></div>
        <table class="queues"><thead><tr><th>Queue</th><th>Use</th>
        <th class="number">Running</th><th class="number">Waiting</th></tr></thead><tbody>
        """);
    for (QueueLine queue : queues) {
      QueueUsage usage = queue.usage();
      html.add(
          "<tr><th style=\"padding-left:{}px\"><a href=\"{}\">{}</a></th><td>",
          14 * usage.name().chars().filter(each -> each == '.').count(),
          filter.inQueue(Optional.of(usage.name())).link(),
          shown(usage.name()));
      Stream.of(List.of(Resource.GPU), usage.guaranteed().names(), usage.max().names())
          .flatMap(List::stream)
          .distinct()
          .forEach(resource -> drawUse(html, usage, resource));
      html.add(
          "</td><td class=\"number\" data-label=\"running\">{}</td><td class=\"number\" data-label=\"waiting\">{}</td></tr>\n",
          Unit.COUNT.format(queue.runningJobs()),
          Unit.COUNT.format(queue.waitingJobs()));
    }
    html.add("</tbody></table>");
  }

  static String shown(String queue) {
    return queue.isEmpty() ? "(no queue)" : queue;
  }

  private static void drawUse(Markup html, QueueUsage queue, Resource resource) {
    long used = queue.used().get(resource);
    long guaranteed = queue.guaranteed().get(resource);
    double whole = (double) Math.max(1, Math.max(used, guaranteed));
    html.add(
        """
        <div class="use"><div class="bar"><i class="own" style="width:{}%"></i>\
        <i class="unused" style="width:{}%"></i><i class="borrowed" style="width:{}%"></i></div>\
        """,
        100.0 * (double) Math.min(used, guaranteed) / whole,
        100.0 * (double) Math.max(0, guaranteed - used) / whole,
        100.0 * (double) Math.max(0, used - guaranteed) / whole);
    Resources max = queue.max();
    html.add(
        "<span><b>{}</b> {}, {} guaranteed{}</span></div>",
        amount(resource, used),
        resource.equals(Resource.GPU) ? "cards" : resource.gpuModel().orElse(resource.name()),
        guaranteed == 0 ? "none" : amount(resource, guaranteed),
        max.has(resource) ? ", at most " + amount(resource, max.get(resource)) : "");
  }

  static String amount(Resource resource, long amount) {
    return resource.equals(Resource.GPU)
            || resource.equals(Resource.CPU)
            || resource.gpuModel().isPresent()
        ? NumberFormat.getInstance(Locale.US).format((double) amount / 1000)
        : resource.format(amount);
  }
}
