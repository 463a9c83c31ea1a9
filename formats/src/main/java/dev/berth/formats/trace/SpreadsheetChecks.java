package dev.berth.formats.trace;

import com.google.common.collect.Lists;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;

/** Refuses what a spreadsheet leaves in a table that would otherwise pass for jobs. */
final class SpreadsheetChecks {
  /** Days since 1900, from 1982 to 2091. */
  private static final Pattern DAY_NUMBER = Pattern.compile("[3-6]\\d{4}([.,]\\d+)?");

  private static final Pattern FINER_THAN_MILLIS = Pattern.compile("\\d+[.,]\\d{4,}");
  private static final Pattern TOTAL = Pattern.compile("(?i)(grand )?(totals?|sum):?");

  private SpreadsheetChecks() {}

  /** Takes the first row of each job, of which there is at least one. */
  static void check(List<CsvRow> jobs) {
    List<String> arrivals = Lists.transform(jobs, row -> row.text("arrival"));
    if (arrivals.stream().allMatch(DAY_NUMBER.asMatchPredicate())
        && arrivals.stream().anyMatch(FINER_THAN_MILLIS.asMatchPredicate())) {
      throw jobs.get(0)
          .fault(
              "arrival",
              "these look like a spreadsheet's day numbers, so save them as in 2026-03-01 14:30, or"
                  + " give them the unit s");
    }
    CsvRow last = jobs.get(jobs.size() - 1);
    if (jobs.size() > 2
        && TOTAL.matcher(last.text("name")).matches()
        && duration(last).equals(sum(jobs.subList(0, jobs.size() - 1)))) {
      throw last.fault("name", "the row sums the others, so remove it");
    }
  }

  private static Duration sum(List<CsvRow> jobs) {
    return jobs.stream().map(SpreadsheetChecks::duration).reduce(Duration.ZERO, Duration::plus);
  }

  private static Duration duration(CsvRow job) {
    return TimeCells.length(job, "duration");
  }
}
