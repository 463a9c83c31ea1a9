package dev.berth.gang.internal.storage;

import static java.util.Objects.requireNonNull;

import dev.berth.gang.internal.policy.FairShare;
import dev.berth.gang.internal.state.UsageHistory;
import java.time.Instant;
import java.util.List;

/** What is stored of one account's past usage. */
public record UsageEntry(FairShare.Account account, UsageHistory.Entry entry) {
  public static List<String> textsOf(UsageHistory history) {
    return history.accounts().stream()
        .map(account -> new UsageEntry(account, requireNonNull(history.entry(account))).text())
        .sorted()
        .toList();
  }

  public static void restore(List<String> texts, UsageHistory history) {
    new StoredState(texts).usage().forEach(usage -> history.restore(usage.account, usage.entry));
  }

  String text() {
    return Entries.text(Entries.USAGE, write());
  }

  private Fields write() {
    return new Fields()
        .put("queue", account.queue(), "")
        .put("user", account.user(), "")
        .put("mean", entry.mean(), 0.0)
        .put("share", entry.share(), 0.0)
        .put("since", entry.since());
  }

  static UsageEntry read(Fields fields) {
    return new UsageEntry(
        new FairShare.Account(
            fields.optional("queue").orElse(""), fields.optional("user").orElse("")),
        new UsageHistory.Entry(
            fields.amount("mean"), fields.amount("share"), Instant.parse(fields.text("since"))));
  }
}
