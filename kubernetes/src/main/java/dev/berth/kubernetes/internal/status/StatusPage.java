package dev.berth.kubernetes.internal.status;

import dev.berth.core.model.Placement;
import dev.berth.core.plugin.NodeView;
import dev.berth.formats.internal.page.ClusterMap;
import dev.berth.formats.internal.page.Frame;
import dev.berth.formats.internal.page.Markup;
import dev.berth.formats.internal.text.Unit;
import dev.berth.kubernetes.internal.translate.Names;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;

/** The read-only page. It is given copies, and so is drawn without the lock. */
final class StatusPage {
  private static final int MAX_QUEUES = 200;
  private static final String STYLE =
      """
      a{color:#2563c9;text-decoration:none}a:hover{text-decoration:underline}
      th,td{padding:4px 12px 4px 0;text-align:left;vertical-align:top;font-size:13px;
        overflow-wrap:anywhere}
      thead th{color:var(--soft);font-size:12px;overflow-wrap:normal}tbody th{font-weight:400}
      .number{text-align:right;white-space:nowrap}
      nav,form{display:flex;flex-wrap:wrap;gap:4px 16px;align-items:center;overflow-wrap:anywhere}
      form{gap:6px;margin-bottom:8px}input,button{font:inherit;padding:3px 8px}
      input{width:260px;min-width:0;flex:0 1 auto}table+nav{margin-top:8px}
      p,.legend span{overflow-wrap:anywhere}.other{--c:#b4bcc8}
      @media(max-width:700px){thead{display:none}table,tbody{display:block}input{width:220px}
        tr{display:grid;gap:0 10px;padding:5px 0}th,td{padding:0}td:empty{display:none}
        td[data-label]:after{content:" " attr(data-label)}}
      """;

  private final JobFilter filter;
  private final Instant now;
  private final List<JobLine> jobs;
  private final List<NodeView> nodes;
  private final Markup html;

  StatusPage(JobFilter filter, Instant now, List<JobLine> jobs, List<NodeView> nodes) {
    this.filter = filter;
    this.now = now;
    this.jobs = jobs;
    this.nodes = nodes;
    String subtitle =
        "At %s the cluster has %s, %s, %s and %s. Reload for newer figures."
            .formatted(
                now.truncatedTo(ChronoUnit.SECONDS)
                    .toString()
                    .replace('T', ' ')
                    .replace("Z", " UTC"),
                Unit.count(nodes.size(), "node"),
                Unit.count(
                    nodes.stream().mapToLong(node -> node.node().gpus().size()).sum(), "card"),
                Unit.count(jobs.stream().filter(JobLine::runs).count(), "running job"),
                Unit.count(jobs.stream().filter(JobLine::waits).count(), "waiting job"));
    html = Frame.open("Berth", subtitle, STYLE + QueueTable.STYLE + JobTable.STYLE);
    html.add(
        "<nav class=\"wide\"><a href=\"#queues\">Queues</a><a href=\"#waiting\">Waiting jobs</a><a href=\"#cards\">Cards</a>");
    filter
        .queue()
        .ifPresent(
            queue ->
                html.add(
                    "<span>Only <b>{}</b> is shown. <a href=\"{}\">Show all queues</a></span>",
                    QueueTable.shown(queue),
                    filter.inQueue(Optional.empty()).link()));
    html.add("</nav>\n");
  }

  void queues(List<QueueLine> queues) {
    open(
        "queues",
        "Queues",
        queues.size() > MAX_QUEUES
            ? "These are the first %s of %s. /queues lists them all."
                .formatted(MAX_QUEUES, Unit.count(queues.size(), "queue"))
            : "A queue's figures include the queues below it. Choose one to see only its jobs and cards.");
    QueueTable.draw(
        html,
        queues.stream()
            .filter(queue -> queues.size() == 1 || !queue.isUnusedDefault())
            .limit(MAX_QUEUES)
            .toList(),
        filter);
    html.add("</section>\n");
  }

  void waiting(List<JobDetail> shown, int total, Function<JobDetail, Optional<Instant>> start) {
    open(
        "waiting",
        "Waiting jobs",
        shown.isEmpty()
            ? ""
            : "Place 1 is next in its queue. A start is given for the next few jobs, where stated run times allow one.");
    html.add("<form action=\"#waiting\">");
    filter
        .queue()
        .ifPresent(queue -> html.add("<input type=\"hidden\" name=\"queue\" value=\"{}\">", queue));
    html.add(
        "<input type=\"search\" name=\"name\" value=\"{}\" aria-label=\"Part of a name\" placeholder=\"Part of namespace/name\"><button>Find</button></form>\n",
        filter.name());
    drawPager(total);
    if (!shown.isEmpty()) {
      JobTable.drawWaiting(html, shown, now, start);
      if (shown.size() < total) {
        drawPager(total);
      }
    }
    html.add("</section>\n");
  }

  private void drawPager(int total) {
    int end = Math.min(total, filter.offset() + filter.limit());
    String all =
        Unit.count(total, "waiting job")
            + (filter.name().isEmpty()
                ? ""
                : " with " + JobFilter.quoted(filter.name()) + " in the name");
    if (end <= filter.offset()) {
      html.add("<nav><span>{}</span>", total == 0 ? all : "None of " + all);
    } else {
      html.add(
          "<nav><span>{} to {} of {}</span>",
          Unit.COUNT.format(filter.offset() + 1),
          Unit.COUNT.format(end),
          all);
    }
    if (filter.offset() > 0) {
      int previous = Math.max(0, Math.min(filter.offset(), total) - filter.limit());
      html.add("<a href=\"{}#waiting\">Previous</a>", filter.at(previous).link());
    }
    if (end < total && filter.limit() > 0) {
      html.add("<a href=\"{}#waiting\">Next</a>", filter.at(end).link());
    }
    html.add("</nav>\n");
  }

  void rejected(List<JobDetail> shown, int total) {
    if (total > 0) {
      open(
          "rejected",
          "Rejected jobs",
          "These have no place in a queue until what their reasons name is put right."
              + (shown.size() < total
                  ? " This list has %s of %s; /jobs?state=rejected has the rest."
                      .formatted(shown.size(), Unit.count(total, "job"))
                  : ""));
      JobTable.drawRejected(html, shown);
      html.add("</section>\n");
    }
  }

  /** Colours stand for queues, or for namespaces where no job has a queue. */
  void map(List<String> levels) {
    boolean byQueue = jobs.stream().anyMatch(job -> !job.isRejected() && !job.queue().isEmpty());
    Map<String, String> queues = new HashMap<>();
    jobs.stream()
        .filter(job -> filter.selectsQueue(job.queue()))
        .forEach(job -> queues.put(job.gang(), QueueTable.shown(job.queue())));
    Function<Placement, String> kind =
        held -> byQueue ? queues.getOrDefault(gangOf(held), "") : held.pod().namespace();
    ClusterMap map =
        new ClusterMap(levels, largestFirst(kind), kind, held -> Names.withoutUid(gangOf(held)));
    open(
        "cards",
        "Cards, by " + (byQueue ? "queue" : "namespace"),
        "In the whole cluster: " + ClusterMap.summary(nodes) + ". " + ClusterMap.HOW_TO_READ);
    map.drawLegend(html, nodes);
    map.draw(html, nodes.stream().sorted(Comparator.comparing(NodeView::name)).toList());
    html.add("</section>\n");
  }

  private static String gangOf(Placement held) {
    return held.gang().orElse(held.pod().name());
  }

  private List<String> largestFirst(Function<Placement, String> kind) {
    Map<String, Long> cards = new TreeMap<>();
    nodes.stream()
        .flatMap(node -> node.placements().stream())
        .filter(held -> held.state() != Placement.State.RESERVED && held.gpuCost() > 0)
        .forEach(held -> cards.merge(kind.apply(held), held.gpuCost(), Long::sum));
    cards.remove("");
    return cards.entrySet().stream()
        .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
        .map(Map.Entry::getKey)
        .toList();
  }

  String finish() {
    return Frame.close(html);
  }

  private void open(String id, String title, String note) {
    html.add("<section class=\"wide\" id=\"{}\"><h2>{}</h2><p>{}</p>\n", id, title, note);
  }
}
