/* rulec-opt, with the rules of acme.rule ahead of the stock ones. */
#include <rulec.h>

const rc_rules *acme_rules(void);

int main(int argc, char **argv)
{
    return rc_optimizer_main(argc, argv, acme_rules());
}
