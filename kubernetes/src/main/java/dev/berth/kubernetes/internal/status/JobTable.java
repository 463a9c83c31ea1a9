package dev.berth.kubernetes.internal.status;

import com.google.common.base.Ascii;
import dev.berth.core.decision.Reason;
import dev.berth.core.model.Resource;
import dev.berth.formats.internal.page.Markup;
import dev.berth.formats.internal.text.Unit;
import dev.berth.kubernetes.internal.report.Wording;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Draws jobs that have not started, with their places and reasons. */
final class JobTable {
  static final String STYLE =
      """
      .jobs th:first-child{width:20%}.jobs .place{width:15%}.jobs .short{width:1%;white-space:nowrap}
      .jobs summary{cursor:pointer}.jobs ul{margin:2px 0;padding-left:18px;color:var(--soft)}
      @media(max-width:700px){.jobs tr{display:flex;flex-wrap:wrap}
        .jobs .place,.jobs .short{width:auto;color:var(--soft)}
        .jobs th:first-child,.jobs .why{width:100%}.jobs th{font-weight:600}
        .jobs .start:before{content:"starts "}}
      """;

  private static final int MAX_REASONS = 8;
  private static final int MAX_MESSAGE = 600;

  private JobTable() {}

  static void drawWaiting(
      Markup html,
      List<JobDetail> jobs,
      Instant now,
      Function<JobDetail, Optional<Instant>> start) {
    html.add(
        """
        <table class="jobs"><thead><tr><th>Job</th><th>Place</th><th>Asks for</th><th>Waited</th>
        <th>Starts</th><th>Why it waits</th></tr></thead><tbody>
        """);
    for (JobDetail job : jobs) {
      JobLine line = job.line();
      html.add("<tr><th>{}</th><td class=\"place\">", line.name());
      line.position().ifPresent(place -> html.add("<b>{}</b>", Unit.COUNT.format(place)));
      html.add(
          "{}</td><td class=\"short\">{}</td><td class=\"short\" data-label=\"waited\">{}</td>",
          line.queue().isEmpty() ? "" : " in " + line.queue(),
          asked(job),
          span(job.createdAt(), now));
      html.add(
          "<td class=\"short start\">{}</td>",
          start
              .apply(job)
              .map(time -> time.equals(now) ? "soon" : "in " + span(now, time))
              .orElse(""));
      drawReasons(html, job.reasons());
    }
    html.add("</tbody></table>");
  }

  static void drawRejected(Markup html, List<JobDetail> jobs) {
    html.add("<table class=\"jobs\"><tbody>\n");
    for (JobDetail job : jobs) {
      html.add("<tr><th>{}</th>", job.line().name());
      drawReasons(html, job.reasons());
    }
    html.add("</tbody></table>");
  }

  private static String asked(JobDetail job) {
    String pods = Unit.count(job.unboundPods(), "pod");
    if (job.cards() == 0) {
      return pods;
    }
    String cards =
        QueueTable.amount(Resource.GPU, job.cards()) + (job.cards() > 1000 ? " cards" : " card");
    return job.unboundPods() == 1 ? cards : cards + " in " + pods;
  }

  private static String span(Instant from, Instant to) {
    return Unit.SECONDS.format((double) Math.max(0, Duration.between(from, to).toSeconds()));
  }

  /** The cause stands alone, and opens to show what it does not already say. */
  private static void drawReasons(Markup html, List<Reason> reasons) {
    List<String> lines = Wording.withoutEchoes(reasons).stream().map(JobTable::text).toList();
    String cause = lines.isEmpty() ? "" : lines.get(0);
    List<String> rest = lines.stream().filter(line -> !cause.contains(line)).toList();
    if (rest.isEmpty()) {
      html.add("<td class=\"why\">{}</td></tr>\n", cause);
      return;
    }
    html.add("<td class=\"why\"><details><summary>{}</summary><ul>", cause);
    rest.stream().limit(MAX_REASONS).forEach(line -> html.add("<li>{}</li>", line));
    if (rest.size() > MAX_REASONS) {
      html.add("<li>and {} more</li>", rest.size() - MAX_REASONS);
    }
    html.add("</ul></details></td></tr>\n");
  }

  private static String text(Reason reason) {
    String nodes = reason.nodeCount() == 0 ? "" : reason.nodeCount() + " ";
    return Ascii.truncate(nodes + reason.message(), MAX_MESSAGE, "...");
  }
}
